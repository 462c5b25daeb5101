// The documents of a collection, filtered by class, source and confidence.

import { collectionPath, request } from "../api.js";
import { classesOf } from "../colours.js";
import { fill, html } from "../dom.js";
import { count } from "../format.js";
import { certainty, documentRow, list } from "../parts.js";
import { link } from "../route.js";

const PAGE = 25;
const SOURCES = [["", "Any"], ["inferred", "Inferred"], ["given", "Given"], ["none", "No label"]];
const ORDERS = [["newest", "Newest"], ["surest", "Most confident"], ["doubtful", "Least confident"]];

const options = (pairs, chosen) =>
  pairs.map(([value, text]) => html("option", { value, selected: value === chosen }, text));

const field = (name, ...control) => html("label", {}, html("span", { class: "note" }, name), control);

const percentInput = (name, share) =>
  html("input", { type: "number", name, min: 0, max: 100, value: Math.round(100 * share) });

export function browse(collection, query) {
  let offset = 0;
  const classes = html("select", { name: "label" });
  const form = html("form", { class: "filters", onchange: filter, onsubmit: (e) => e.preventDefault() },
    field("Class", classes),
    field("Source", html("select", { name: "source" }, options(SOURCES, query.source))),
    field("Confidence from, %", percentInput("least", query.least ?? 0)),
    field("Up to, %", percentInput("most", query.most ?? 1)),
    field("Order", html("select", { name: "order" }, options(ORDERS, query.order))));
  const rows = html("div");
  const position = html("span", { class: "note" });
  const turner = (text, step) => html("button", { onclick: () => load(offset + step) }, text);
  const [back, forward] = [turner("Previous", -PAGE), turner("Next", PAGE)];

  function filters() {
    const chosen = [...new FormData(form)].filter(([, value]) => value !== "");
    return Object.fromEntries(chosen.map(([name, value]) =>
      [name, name === "least" || name === "most" ? Math.min(1, Math.max(0, value / 100)) : value]));
  }

  function filter() {
    history.replaceState(null, "", link("browse", { collection, ...filters() }));
    load(0);
  }

  async function load(start) {
    const wanted = { ...filters(), offset: start, limit: PAGE };
    offset = start;
    const { total, documents } = await request(collectionPath(collection, "documents", wanted));
    fill(rows, list(documents.map((card) => documentRow(card, certainty(card.result),
      card.title && html("p", { class: "excerpt note" }, card.text))), "No document matches."));
    position.textContent = documents.length
      ? `${count(start + 1)}–${count(start + documents.length)} of ${count(total)}` : "";
    back.disabled = start === 0;
    forward.disabled = start + PAGE >= total;
  }

  // The list holds still while it is read; only the choice of classes is live.
  async function refresh(_, summary) {
    if (!summary) return;
    const first = !classes.options.length;
    const chosen = first ? query.label ?? "" : classes.value;
    fill(classes, options([["", "All"], ...classesOf(summary).map((name) => [name, name])]));
    if (classes.value !== chosen) classes.value = chosen;
    if (first) await load(0);
  }

  const download = html("a", { href: collectionPath(collection, "export"), download: `${collection}.jsonl` },
    "Download all results");
  return {
    element: html("section", { class: "panel" }, form, rows,
      html("div", { class: "actions" }, back, forward, position, html("span", { class: "end" }, download))),
    refresh,
  };
}
