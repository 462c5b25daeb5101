import sqlite3
import threading
from contextlib import closing

import pytest
from click.testing import CliRunner

from streamssl.cli import main
from streamssl.messages import Deletion, Document, Label, Retraction
from streamssl.storage.folder import STORE, back_up, locked
from streamssl.storage.store import DELETION, FORMAT, Store, StoreError


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / STORE)) as store:
        yield store


def everything(store, seq=0):
    return [fact for facts in store.since(seq) for fact in facts]


def test_facts_and_offsets_survive_reopening(store):
    facts = [
        Document(id="a", text="é", vector=b"\0\0\x80?", links=("b",), prior={"x": 1.0}),
        Label(id="a", label=None),
        Document(id="a", collection="other", target=(0, 1), text="x"),
    ]
    store.progress.offsets[("posts", 3)] = 17
    store.write(facts)
    with closing(Store(store.path)) as reopened:
        assert everything(reopened) == facts
        assert reopened.progress == store.progress


def test_only_the_latest_document_and_label_are_kept(store):
    store.write([Document(id="a", text="1"), Label(id="a", label="x"), Document(id="a", text="2")])
    store.write([Label(id="a", label="y"), Label(id="b", label="y"), Retraction(id="b")])
    assert store.document("default", "a") == Document(id="a", text="2")
    assert store.document("default", "b") is None
    assert store.labels("default") == [Label(id="a", label="y")]


def test_a_delete_stays_on_record_behind_a_new_document_of_the_same_id(store):
    store.write([Document(id="a", text="old", label="x")])
    store.write([Deletion(id="a"), Document(id="a", text="new")])
    assert everything(store, 1) == [Deletion(id="a"), Document(id="a", text="new")]


def test_pruning_drops_only_the_older_markers(store):
    store.write([Document(id="kept"), Deletion(id="a"), Deletion(id="b")])
    store.prune(2)
    assert store.keys(DELETION) == [("default", "b")]
    assert store.document("default", "kept")


def test_deleted_text_leaves_the_disk(store, tmp_path):
    store.write([Document(id=str(n), text=f"secret {n} " * (n % 900 + 1)) for n in range(2500)])
    full = store.size()
    store.write([Deletion(id=str(n)) for n in range(2500)])
    store.erase()
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.iterdir())
    assert store.size() < full / 20


def test_a_newer_format_is_refused(store):
    with closing(sqlite3.connect(store.path)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(StoreError, match="upgrade streamssl"):
        Store(store.path)


def test_a_file_that_is_no_store_is_refused(tmp_path):
    (tmp_path / STORE).write_text("not a database " * 100)
    with pytest.raises(StoreError, match="restore a backup"):
        Store(tmp_path / STORE)


def test_a_folder_has_one_user_at_a_time(tmp_path):
    with locked(tmp_path), pytest.raises(StoreError, match="another daemon"), locked(tmp_path):
        pass
    with locked(tmp_path):
        pass


def test_a_backup_taken_during_writes_has_offsets_that_match_its_facts(store, tmp_path):
    targets = [tmp_path / f"copy-{n}" for n in range(5)]
    copier = threading.Thread(target=lambda: [back_up(tmp_path, target) for target in targets])
    store.progress.offsets["posts", 0] = 0
    store.write()
    copier.start()
    while copier.is_alive():
        start = store.progress.seq
        store.progress.offsets["posts", 0] = start + 50
        store.write([Document(id=str(n), text="words") for n in range(start, start + 50)])
        store.erase()
    for target in targets:
        with closing(Store(target / STORE)) as copy:
            assert len(everything(copy)) == copy.progress.offsets["posts", 0]


def test_backup_names_what_is_wrong(store, tmp_path):
    def error(folder, target):
        result = CliRunner().invoke(main, ["backup", "--data-dir", str(folder), str(target)])
        assert result.exit_code == 1
        return result.output

    assert "there is no store" in error(tmp_path / "typo", tmp_path / "copy")
    assert "is not empty" in error(tmp_path, tmp_path)
