// Pieces that several views share.

import { colour } from "./colours.js";
import { html } from "./dom.js";
import { percent } from "./format.js";
import { link } from "./route.js";

export const panel = (title, note, ...body) =>
  html("section", { class: "panel" },
    html("h2", {}, title), note && html("p", { class: "note" }, note), body);

export const empty = (...text) => html("p", { class: "empty" }, text);

export const chip = (collection, label) =>
  html("span", { class: "chip", "--colour": colour(collection, label), title: label },
    label ?? "no label");

export const meter = (share, tint) =>
  html("span", { class: "meter", "--share": share.toFixed(3), "--colour": tint });

const headline = (card) => card.title || card.text.slice(0, 250).trim() || card.result.id;

export const documentLink = (card) =>
  html("a", { href: link("document", { collection: card.result.collection, id: card.result.id }) },
    headline(card));

export const certainty = (result) =>
  ({ given: "given", inferred: percent(result.confidence), none: "" })[result.source];

// A row of a list of documents, ending in `figure`.
export const documentRow = (card, figure, ...below) =>
  html("li", { class: "row" },
    documentLink(card),
    chip(card.result.collection, card.result.label),
    html("span", { class: "figure" }, figure),
    below);

export const list = (rows, otherwise) =>
  rows.length ? html("ul", { class: "rows" }, rows) : empty(otherwise);

export function scores({ collection, scores: byClass }) {
  const rows = Object.entries(byClass).sort((a, b) => b[1] - a[1]).map(([label, score]) =>
    html("li", { class: "bar" },
      chip(collection, label),
      meter(score, colour(collection, label)),
      html("span", { class: "figure" }, percent(score))));
  return list(rows, "No path leads to a labelled document.");
}

export const verdict = (result) =>
  html("p", { class: "verdict" },
    chip(result.collection, result.label),
    html("span", { class: "note" }, {
      given: "given",
      inferred: `inferred, with ${percent(result.confidence)} confidence`,
      none: Object.keys(result.scores).length ? "no class is likely enough" : "",
    }[result.source]));

export const table = (headings, rows) =>
  html("div", { class: "scroll", tabindex: 0 },
    html("table", {},
      html("thead", {}, html("tr", {}, headings.map((text) => html("th", {}, text)))),
      html("tbody", {}, rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell)))))));

export const noDocuments = () =>
  html("section", { class: "panel welcome" },
    html("h2", {}, "No documents yet"),
    html("p", {}, "Send a JSON Lines or CSV file, or produce to the documents topic."),
    html("pre", {}, "streamssl send posts.jsonl"),
    html("p", { class: "note" }, "They need no labels. You can give the first ones under Review."));
