// One collection at a glance, under the health of the pipeline.

import { collectionPath, request } from "../api.js";
import { histogram, timeline } from "../charts.js";
import { classesOf, colour } from "../colours.js";
import { fill, html, redraw } from "../dom.js";
import { ago, count, percent, plural } from "../format.js";
import { graphMap } from "../map.js";
import { chip, documentLink, empty, list, meter, noDocuments, panel } from "../parts.js";
import { link } from "../route.js";
import { tiles } from "../tiles.js";

function classes(summary) {
  const collection = summary.name;
  const [sizes, given] = [summary.classes, summary.given].map((o) => new Map(Object.entries(o)));
  sizes.set(null, summary.unlabelled);
  const top = Math.max(1, ...sizes.values());
  const size = (label) => sizes.get(label) ?? 0;
  const labels = [...classesOf(summary).sort((a, b) => size(b) - size(a)), null];
  const rows = labels.map((label) =>
    html("li", {}, html("a", {
      class: "bar",
      href: link("browse", { collection, ...(label === null ? { source: "none" } : { label }) }),
    },
      chip(collection, label),
      meter(size(label) / top, colour(collection, label)),
      html("span", { class: "figure" }, count(size(label))),
      html("span", { class: "figure note" },
        label === null ? percent(size(null) / summary.documents) : `${count(given.get(label) ?? 0)} given`))));
  const start = labels.length === 1 && empty("Nothing has a label yet. ",
    html("a", { href: link("review", { collection }) }, "Give the first ones"), ".");
  const labelled = [...given.values()].reduce((a, b) => a + b, 0);
  return panel("Classes",
    `${plural(summary.documents, "document")}, ${plural(labelled, "given label")}, ` +
    `${percent(summary.unlabelled / summary.documents)} with no label`,
    html("ul", { class: "rows tall" }, rows), start);
}

function changeRow({ document: card, previous_label: previous }) {
  const { collection, label, updated_at: time } = card.result;
  return html("li", { class: "row" },
    documentLink(card),
    html("span", { class: "change" }, chip(collection, previous), "→", chip(collection, label)),
    html("span", { class: "figure note" }, ago(Date.parse(time) / 1000)));
}

export function overview(collection) {
  const health = html("div", { class: "tiles" });
  const slots = ["", "stretch", "", "", "stretch"].map((size) => html("div", { class: size }));
  const [mapSlot, timeSlot, classSlot, confidenceSlot, changeSlot] = slots;
  const welcome = html("div");
  const grid = html("div", { class: "grid", hidden: true },
    html("div", { class: "column wide" }, mapSlot, timeSlot),
    html("div", { class: "column" }, classSlot, confidenceSlot, changeSlot));

  async function refresh(status, summary) {
    fill(health, tiles(status, summary));
    if (!status.collections) return;
    grid.hidden = !summary?.documents;
    fill(welcome, grid.hidden && noDocuments());
    if (grid.hidden) return;
    const [charts, sample] = await Promise.all(
      ["overview", "map"].map((view) => request(collectionPath(collection, view))));
    const whose = status.peers.length ? "this worker's documents" : "the documents";
    redraw(mapSlot, [whose, sample], () => panel("Map",
      `${count(sample.ids.length)} of ${whose}, placed by their paths in the graph. Rings mark given labels.`,
      graphMap(collection, sample)));
    fill(classSlot, classes(summary));
    redraw(timeSlot, charts.timeline, () =>
      panel("Documents over time", "By timestamp and present label", timeline(collection, charts.timeline)));
    fill(confidenceSlot, panel("Confidence", "Of the inferred labels",
      charts.confidence.some(Boolean)
        ? histogram(collection, charts.confidence) : empty("No label has been inferred yet.")));
    fill(changeSlot, panel("Latest label changes", null,
      list(charts.changes.map(changeRow), "No label has changed since the daemon started.")));
  }

  return { element: html("div", {}, health, welcome, grid), refresh };
}
