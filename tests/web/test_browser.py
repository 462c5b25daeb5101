"""The dashboard in headless Chromium, against the demo."""

import re
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from streamssl.service.client.sender import Sender
from tests.servers import wait_until
from tests.web.helpers import chromium, sample

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(site, browser):
    """Opens a view. A script error or a request to anywhere else fails the test."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda entry: "Policy" in entry.text and faults.append(entry.text))
        page.on("request", lambda sent: sent.url.startswith(site.url) or faults.append(sent.url))

        def go(view, collection, query=""):
            page.goto(f"{site.url}/#/{view}?collection={collection}{query}")
            return page

        yield go
    assert not faults


def panel(page, title):
    return page.locator(".panel", has=page.get_by_role("heading", name=title, exact=True))


def asked(page):
    """The id of the document that the review queue shows."""
    return parse_qs(page.locator("h2 a").get_attribute("href"))["id"][0]


def test_look_a_document_up_from_the_keyboard(site, forum, visit):
    page = visit("overview", forum)
    expect(page.locator("#state")).to_have_text("Healthy")
    expect(page.locator(".map circle")).to_have_count(len(sample()))
    page.keyboard.press("/")
    page.keyboard.type("p4\n")
    expect(page.locator(".text")).to_contain_text("It is DNS.")
    expect(page.locator(".verdict .chip")).to_have_text(site.in_redis(forum, "p4")["label"])
    panel(page, "Why").get_by_role("link").first.press("Enter")
    expect(page.get_by_role("heading", name="Pages fail to load but ping works")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("nobody\n")
    expect(page.locator("main")).to_contain_text("has no document 'nobody'")


def test_label_skip_and_undo_with_one_key_each(site, visit):
    name = site.load(sample())
    page = visit("review", name)
    first = asked(page)
    assert site.in_redis(name, first)["source"] != "given"
    expect(page.locator(".choices button").nth(1)).to_have_text("2baking")
    page.keyboard.press("2")
    expect(panel(page, "Your answers")).to_contain_text(re.compile(r"changed \d+ other document"))
    result = site.in_redis(name, first)
    assert (result["label"], result["source"]) == ("baking", "given")

    second = asked(page)
    page.keyboard.press("s")
    assert len({first, second, asked(page)}) == 3
    page.keyboard.press("u")
    assert asked(page) == second
    page.keyboard.press("u")
    assert asked(page) == first
    wait_until(lambda: site.in_redis(name, first)["source"] != "given")
    assert site.in_redis(name, second)["source"] != "given"


def test_undo_brings_an_earlier_correction_back(site, visit):
    name = site.load([*sample(), {"id": "p2", "label": "weeds"}])
    page = visit("document", name, "&id=p2")
    page.get_by_role("link", name="Correct it").click()
    page.get_by_role("button", name="cycling").click()
    page.keyboard.press("u")  # at once, while the label is still on its way
    expect(panel(page, "Your answers")).to_contain_text("undone, changed")
    result = site.in_redis(name, "p2")
    assert (result["label"], result["source"]) == ("weeds", "given")


def test_a_new_user_starts_with_no_documents_and_no_labels(site, visit):
    page = visit("overview", "fresh")
    expect(page.get_by_role("heading", name="No documents yet")).to_be_visible()
    site.load(sample(labels=False), "fresh")
    page.get_by_role("link", name="Give the first ones").click()
    topics = {record["id"]: record["topic"] for record in sample()}
    given = {}
    while len(set(given.values())) < 2:
        id = asked(page)
        given[id] = topics[id]
        page.keyboard.press("n")
        page.keyboard.type(f"{topics[id]}\n")
    expect(page.get_by_text(re.compile(r"changed \d+ other"))).to_have_count(len(given))
    assert {id: site.in_redis("fresh", id)["label"] for id in given} == given
    assert site.view("fresh", "documents", source="inferred").json["total"] > 20


def test_a_wrong_label_is_offered_for_review(site, visit):
    records = [r | {"label": r["topic"]} if i % 3 == 0 else r for i, r in enumerate(sample())]
    name = site.load([*records, {"id": "p1", "label": "baking"}])
    page = visit("review", name, "&kind=suspect")
    assert asked(page) == "p1"
    expect(page.locator(".verdict")).to_contain_text("Given asbakingbut looks likenetworking")


def test_browse_by_class_and_confidence(site, forum, visit):
    page = visit("browse", forum)
    expect(page.locator(".actions")).to_contain_text(f"1–25 of {len(sample())}")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".actions")).to_contain_text("26–50")
    page.get_by_label("Class").select_option("cycling")
    expect(page.locator(".row .chip")).to_have_text(["cycling"] * 25)
    page.get_by_label("Source").select_option("given")
    expect(page.locator(".row .figure")).to_have_text(["given"] * 2)
    page.reload()
    expect(page.locator(".row .chip")).to_have_text(["cycling"] * 2)
    page.get_by_label("Up to").fill("50")
    page.keyboard.press("Tab")
    expect(page.get_by_text("No document matches.")).to_be_visible()


def test_a_typed_text_gets_a_label(forum, visit):
    page = visit("predict", forum)
    page.get_by_label("Text to label").fill("The chain on my bike skips when I change gear")
    expect(page.locator(".verdict .chip")).to_have_text("cycling")


def test_a_dead_letter_appears_with_its_cause(site, forum, visit):
    page = visit("health", forum)
    expect(panel(page, "Workers")).to_contain_text("ready")
    sender = Sender(site.demo.connections)
    sender.produce(site.demo.connections.topic("documents"), b"broken", b"{")
    sender.flush()
    expect(panel(page, "Dead letters")).to_contain_text("not valid JSON")


def test_markup_in_documents_stays_text(site, visit):
    markup = "<img src=x onerror=alert(1)>"
    fields = dict.fromkeys(["title", "text", "label"], markup) | {"url": "javascript:alert(1)"}
    name = site.load([{"id": markup, **fields}, {"id": "other", "title": markup, "text": "x"}])
    for view in ("overview", "review", "browse"):
        page = visit(view, name)
        expect(page.locator("main")).to_contain_text(markup)
        expect(page.locator("main img")).to_have_count(0)
    page.locator(".row", has_text="given").get_by_role("link").click()
    expect(page.locator(".text")).to_have_text(markup)
    expect(page.locator("main img, a[href^=javascript]")).to_have_count(0)


def test_every_view_fits_a_phone(site, visit):
    long = "a-very-long-word-" * 10
    posts = [{"id": f"{long}{i}", "title": long, "text": f"{long} {i}"} for i in range(4)]
    name = site.load([*posts, {"id": f"{long}0", "label": long}, {"id": f"{long}1", "label": "b"}])
    views = {"overview": ".map", "browse": ".row", "review": ".text", "health": "table"}
    for view, ready in (views | {"document": ".path", "predict": "textarea"}).items():
        page = visit(view, name, f"&id={long}2")
        page.set_viewport_size({"width": 360, "height": 740})
        expect(page.locator(ready).first).to_be_visible()
        assert page.locator("html").evaluate("root => root.scrollWidth") <= 360, view


def test_the_page_says_when_the_daemon_has_gone(forum, visit):
    page = visit("overview", forum)
    expect(page.locator("#state")).to_have_text("Healthy")
    page.context.set_offline(True)
    expect(page.locator("#state")).to_have_text("Offline")
    page.context.set_offline(False)
    expect(page.locator("#state")).to_have_text("Healthy")
