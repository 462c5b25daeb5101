"""A page's visible main text, title and hyperlinks. Nothing is ever fetched."""

import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

MAX_TAGS = 40_000  # parsing time grows with the square of the nesting, so a page is cut here

_TAG = re.compile(r"</?[a-zA-Z]")
_OVERLONG_TAG = re.compile(r"(<\w+)\s[^<>]{10000,}")  # its attributes would take minutes to parse
# They say nothing that we use, and left unclosed they are copied into every later paragraph.
_FORMATTING = re.compile(
    r"</?(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?:[\s/][^<>]*)?>", re.I
)
_WORD_BREAK = re.compile(r"<(?=/?[a-z])(?!/?(?:a|abbr|mark|span|sub|sup|wbr)[\s/>])", re.I)
_INVISIBLE = (
    "script, style, noscript, template, svg, iframe, title, select, [hidden], [aria-hidden=true],"
    '[style*="display:none" i], [style*="display: none" i]'
)
_FURNITURE = "nav, aside, footer, body > header, [role=navigation], [role=banner]"


class Page(NamedTuple):
    title: str
    text: str
    links: list[str]


def read_page(html: str, address: str = "") -> Page:
    """Read a page or a fragment. Relative links are resolved against `address`, if it is a URL."""
    if len(html) > 3 * MAX_TAGS and (
        cut := next(islice(_TAG.finditer(html), MAX_TAGS, None), None)
    ):
        html = html[: cut.start()]
    html = _OVERLONG_TAG.sub(r"\1", html)
    tree = LexborHTMLParser(_WORD_BREAK.sub(" <", _FORMATTING.sub("", html)))
    title = tree.css_first("title:not(svg title)")
    return Page(
        title=" ".join(title.text().split()) if title else "",
        links=_links(tree, address),
        text=_main_text(tree),
    )


def _main_text(tree: LexborHTMLParser) -> str:
    _remove(tree, _INVISIBLE)
    everything = _text(tree, "body")
    _remove(tree, _FURNITURE)
    return _text(tree, "main, [role=main]") or _text(tree, "body") or everything


def _remove(tree: LexborHTMLParser, selector: str) -> None:
    for node in tree.css(selector):
        if node.tag not in ("html", "body"):  # some pages hide everything until a script has run
            node.decompose(recursive=False)


def _text(tree: LexborHTMLParser, selector: str) -> str:
    node = tree.css_first(selector)
    return " ".join(node.text().split()) if node else ""


def _links(tree: LexborHTMLParser, address: str) -> list[str]:
    base = tree.css_first("base[href]")
    base_url = _resolve(address, base.attributes["href"]) if base else address
    links = (_resolve(base_url, node.attributes["href"]) for node in tree.css("a[href]"))
    return [
        link
        for link in dict.fromkeys(links)
        if link.startswith(("http://", "https://")) and link != address
    ]


def _resolve(base: str, href: str | None) -> str:
    with suppress(ValueError):  # a malformed address links to nothing
        return urljoin(base, (href or "").strip().partition("#")[0])
    return ""
