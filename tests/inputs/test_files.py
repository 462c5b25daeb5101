import gzip

import pytest
from msgspec import structs

from streamssl.inputs.files import MessageFile
from streamssl.inputs.parse import Parser
from streamssl.messages import Document, Label, RefusedError

CSV = 'id,text,label\na,"café, au lait",drink\nb,tea,\n'
JSONL = '{"id": "a", "text": "café, au lait", "label": "drink"}\n{"id": "b", "text": "tea"}\n'
CLEAN = [Document(id="a", text="café, au lait", label="drink"), Document(id="b", text="tea")]


@pytest.fixture
def read(tmp_path):
    """Return each line's number with its message, or the cause of its refusal."""

    def plain(item):
        if isinstance(item, RefusedError):
            return str(item)
        return structs.replace(item, received=0.0) if isinstance(item, Document) else item

    def read(content, fields=(), **options):
        path = tmp_path / "file"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        file = MessageFile(str(path), Parser(dict(fields)), **options)
        return {line: plain(item) for line, item in file}

    return read


SAVED_FORMS = {
    "as it is": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no last newline": str.rstrip,
    "capitals": lambda text: text.replace("id", "ID").replace("label", "Label"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("text", [CSV, JSONL], ids=["csv", "jsonl"])
@pytest.mark.parametrize("form", SAVED_FORMS)
def test_ways_of_saving(read, text, form):
    assert list(read(SAVED_FORMS[form](text)).values()) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "id;text;label\na;café, au lait;drink\nb;tea;\n",
        "id\ttext\tlabel\na\tcafé, au lait\tdrink\nb\ttea\n",
        'id , text , label\na , "café, au lait", drink \nb, tea, \n',
        "Drinks, by text\n,,\n" + CSV + ",,\n",
        "sep=,\n" + CSV,
        CSV.replace("b,tea", "id,text,label\nb,tea"),
        ',id,text,label,,\n0,a,"café, au lait",drink,,\n1,b,tea,,,\n',
    ],
)
def test_spreadsheet_habits(read, text):
    assert list(read(text).values()) == CLEAN


def test_other_encodings_are_named_not_guessed(read):
    lines = read(CSV.encode("cp1252"))
    assert "--encoding" in lines[2]
    assert lines[3] == CLEAN[1]
    assert "--encoding" in read(JSONL.encode("cp1252"))[1]
    with pytest.raises(RefusedError, match="--encoding utf-16"):
        read(CSV.encode("utf-16"))
    for encoding in ("cp1252", "utf-16"):
        assert list(read(CSV.encode(encoding), encoding=encoding).values()) == CLEAN


def test_bad_lines_keep_their_numbers_and_spare_the_rest(read):
    lines = read(b"oops\n\n\xff\xfe\n" + JSONL.encode())
    assert "not valid JSON" in lines[1]
    assert "not UTF-8" in lines[3]
    assert [lines[4], lines[5]] == CLEAN


def test_a_line_over_the_limit_spares_the_next(read):
    lines = read('{"text": "' + "a" * 2**25 + '"}\n' + JSONL)
    assert lines == {1: "the message is larger than 16 MiB", 2: CLEAN[0], 3: CLEAN[1]}


def test_broken_rows(read):
    lines = read('id,text\na,"two\nlines"\nb,one, two\nc,fine\nd,"never closed\ne,lost\n')
    assert lines[2].text == "two\nlines"
    assert "3 cells under 2 columns" in lines[4]
    assert lines[5].text == "fine"
    assert "up to line 7" in lines[6]


def test_a_truncated_archive_is_reported(read):
    *_, last = read(gzip.compress(JSONL.encode() * 1000)[:-20]).values()
    assert "cut short" in last


@pytest.mark.parametrize(
    ("text", "cause"),
    [('[\n{"text": "a"}\n]', "JSON array"), ("text,Text\na,b\n", "2 columns are called 'text'")],
)
def test_unreadable_files(read, text, cause):
    with pytest.raises(RefusedError, match=cause):
        read(text)


def test_unknown_columns_are_listed_and_can_be_mapped(read):
    text = "Tickets\nPost Body;Team\nhello;x\n\nagain;\n"
    assert "'Post Body', 'Team'" in read(text, number_rows=True)[3]
    with pytest.raises(RefusedError, match=r"no content.*'id', 'Body', 'label'"):
        read("id,Body,label\na,hello,x\n", number_rows=True)
    assert read(text, {"text": "Post Body", "label": "team"}, number_rows=True) == {
        3: Document(id="1", text="hello", label="x"),
        5: Document(id="2", text="again"),
    }


def test_a_row_number_never_replaces_a_document(read):
    lines = read("id,text\n2,a\n,b\n,c\n3,d\n2,edited\n", number_rows=True)
    assert [lines[n].id for n in (2, 4, 6)] == ["2", "3", "2"]
    assert "give every row an id" in lines[3]
    assert "give every row an id" in lines[5]


def test_cells_can_hold_lists(read):
    document = read('id,text,links,target,prior\na, one two,b c,"[5, 8]","{""x"": 0.5}"\n')[2]
    assert (document.links, document.prior) == (("b", "c"), {"x": 0.5})
    assert document.text[slice(*document.target)] == "two"


def test_an_empty_cell_among_labels_says_nothing(read):
    text = "id,title,label\na,A title,x\nb,Another,\nc,Short row\n"
    assert read(text, labels_only=True) == {2: Label(id="a", label="x")}


def test_an_empty_file_has_no_messages(read):
    assert read("") == read("\n") == read("id,text\n") == {}
