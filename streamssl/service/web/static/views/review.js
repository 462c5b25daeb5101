// Labels documents one key at a time.

import { collectionPath, request } from "../api.js";
import { classesOf } from "../colours.js";
import { fill, html } from "../dom.js";
import { percent, plural } from "../format.js";
import { chip, documentLink, empty, list, panel } from "../parts.js";
import { Queue } from "../queue.js";
import { link } from "../route.js";

const DIGITS = [..."123456789"];
const RETRY_MS = 15000; // between searches for an empty queue
const KINDS = {
  suggested: ["Worth labelling", "No document is left to label."],
  suspect: ["Labels that look wrong", "No given label is contradicted by its neighbourhood."],
};

const keyButton = (key, onclick, ...content) =>
  html("button", { type: "button", onclick, "aria-keyshortcuts": key }, html("kbd", {}, key), content);

function outcome({ label, undone, error, effect, reversal }) {
  if (error) return `${undone ? "not undone" : "not saved"}: ${error}`;
  if (label === undefined) return undone ? "skipped, then undone" : "skipped";
  const last = undone ? reversal : effect;
  if (!last) return "sending…";
  const news = last.changed === null
    ? "sent, but not applied yet: see Health" : `changed ${plural(last.changed, "other document")}`;
  return undone ? `undone, ${news}` : news;
}

const answerRow = (collection) => (answer) =>
  html("li", { class: `row ${answer.undone ? "undone" : ""}` },
    documentLink(answer.question.document),
    answer.label !== undefined && chip(collection, answer.label),
    html("p", { class: `excerpt ${answer.error ? "error" : "note"}` }, outcome(answer)));

function questionParts(collection, { document: card, guess }) {
  const { label, source } = card.result;
  return [
    html("h2", {}, documentLink(card.title ? card : { ...card, text: "" })),
    html("p", { class: "verdict note" },
      source === "given" && ["Given as", chip(collection, label)],
      guess.source === "inferred" && [source === "given" ? "but looks like" : "Best guess",
        chip(collection, guess.label), percent(guess.confidence)]),
    html("div", { class: "text question", tabindex: 0 }, card.text || "This document has no text."),
  ];
}

export function review(collection, query) {
  const kind = query.kind === "suspect" ? "suspect" : "suggested";
  const queue = new Queue(collection, kind, draw);
  const [question, choices, log] = [html("div"), html("div", { class: "choices" }), html("div")];
  const names = html("datalist", { id: "classes" });
  const input = html("input", {
    list: "classes", placeholder: "New or other class", "aria-label": "New or other class",
    autocomplete: "off", required: true,
  });
  let classes = [];
  // A failed refill leaves the queue as it is, and the header already tells of an outage.
  const answer = (label) => queue.answer(label).catch(() => {});

  // Digits keep their classes while they suffice. Past nine classes, the likeliest come first.
  function offered() {
    const likely = classes.length > DIGITS.length && queue.current
      ? [queue.current.document.result.label, ...Object.keys(queue.current.guess.scores)] : [];
    return [...new Set([...likely, ...classes])].filter(Boolean).slice(0, DIGITS.length);
  }

  function draw() {
    fill(question, queue.current
      ? questionParts(collection, queue.current)
      : empty(queue.loadedAt ? KINDS[kind][1] : "Looking for documents…"));
    fill(choices, queue.current && (classes.length
      ? offered().map((label, i) => keyButton(DIGITS[i], () => answer(label), chip(collection, label)))
      : html("p", { class: "note" },
        "There are no classes yet. Press N, name what this document is about, and press Enter.")));
    fill(names, classes.map((label) => html("option", { value: label })));
    fill(log, list(queue.answers.slice(-10).reverse().map(answerRow(collection)),
      "Each label goes through Kafka. Its effect appears here."));
  }

  function submit(event) {
    event.preventDefault();
    const typed = input.value.trim();
    if (!typed || !queue.current) return;
    const known = classes.find((label) => label.toLowerCase() === typed.toLowerCase());
    if (!known) classes.push(typed);
    input.value = "";
    input.blur();
    answer(known ?? typed);
  }

  async function refresh(_, summary) {
    if (summary) classes = [...new Set([...classes, ...classesOf(summary)])];
    if (query.id !== undefined && !queue.loadedAt) {
      const { document: card } = await request(collectionPath(collection, "document", { id: query.id }));
      queue.waiting = [{ document: card, guess: card.result }];
    }
    if (queue.loadedAt && (queue.current || Date.now() < queue.loadedAt + RETRY_MS)) draw();
    else await queue.refill();
  }

  const keys = { s: () => answer(), u: () => queue.undo(), n: () => input.focus() };
  DIGITS.forEach((digit, i) => (keys[digit] = () => offered()[i] && answer(offered()[i])));
  const tabs = Object.entries(KINDS).map(([other, [title]]) =>
    html("a", { href: link("review", { collection, kind: other }), "aria-current": other === kind && "page" }, title));
  const element = html("div", { class: "grid" },
    html("div", { class: "wide" }, html("section", { class: "panel" },
      html("nav", { "aria-label": "Queues" }, tabs), question, choices,
      html("form", { class: "actions", onsubmit: submit },
        html("kbd", {}, "N"), input, names, html("button", {}, "Label"),
        html("span", { class: "end" }, keyButton("S", keys.s, "Skip"), keyButton("U", keys.u, "Undo"))))),
    html("div", { "aria-live": "polite" }, panel("Your answers", null, log)));
  return { element, refresh, keys };
}
