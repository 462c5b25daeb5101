import pytest

from streamssl.features.html import MAX_TAGS, read_page

PAGE = """<html><head><title> Comets
&amp; more </title><style>p {color: red}</style></head><body>
<header>Site name</header><nav><a href="/">Home</a></nav>
<h1>Halley</h1><p>It re<b>turns</b> <a href="../orbit#top">soon</a>.<p>Look<br>up
<script>track()</script><!-- note --><div hidden>secret</div><p style="display: none">gone</p>
<a href="mailto:a@b.org"></a><a href="#top"></a><a href="http://[bad"></a><a href></a>
<footer>Copyright</footer>"""


def test_a_page():
    page = read_page(PAGE, "https://sky.example/comets/halley")
    assert page.title == "Comets & more"
    assert page.text == "Halley It returns soon. Look up"
    assert page.links == ["https://sky.example/", "https://sky.example/orbit"]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<div>Offers</div><main><p>The story</p></main>", "The story"),
        ("<nav>Only a menu</nav>", "Only a menu"),
        ("<table><tr><td>one<td>two</table><ul><li>three<li>four</ul>", "one two three four"),
        ("plain, 1 < 2", "plain, 1 < 2"),
        ("<frameset></frameset>", ""),
    ],
)
def test_main_text(html, text):
    assert read_page(html).text == text


def test_relative_links_need_an_address_or_a_base():
    assert read_page('<a href="b">b</a>', "post-7").links == []
    assert read_page('<base href="http://a/c/"><a href="b">b</a>').links == ["http://a/c/b"]


def test_an_endless_page_is_cut():
    assert len(read_page("<p>word" * 10 * MAX_TAGS).text.split()) == MAX_TAGS
