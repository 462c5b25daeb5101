// One document: its text, its scores, and why it has them.

import { collectionPath, request } from "../api.js";
import { fill, html } from "../dom.js";
import { moment, percent } from "../format.js";
import { documentLink, documentRow, list, panel, scores, verdict } from "../parts.js";
import { link } from "../route.js";

function exampleRow({ document: card, share, path }) {
  const steps = path.map((step, i) => [i ? "→" : "by way of", documentLink(step)]);
  return documentRow(card, percent(share),
    html("p", { class: "path note" }, path.length ? steps : "a direct neighbour"));
}

function why({ document: card, examples, words }) {
  const strongest = Math.max(...words.map(([, weight]) => weight));
  const shown = examples.reduce((sum, example) => sum + example.share, 0);
  return panel("Why",
    examples.length > 0 && "The labelled examples that weigh most on this document, with the " +
    `strongest path to each. They supply at least ${percent(shown)} of the label mass that reaches it.`,
    list(examples.map(exampleRow), card.result.source === "given"
      ? "Its label was given, and no other labelled example bears on it."
      : "No labelled example is within reach."),
    words.length > 0 && [
      html("h3", {}, "Words behind its prior"),
      html("p", { class: "words" }, words.map(([word, weight]) =>
        html("span", { "--share": (weight / strongest).toFixed(2) }, word))),
    ]);
}

export function documentPage(collection, { id = "" }) {
  const slots = ["wide", "", "wide", ""].map((size) => html("div", { class: size }));
  let seen = null;

  async function refresh(status) {
    // An explanation solves a linear system, so it is asked for again only after news.
    const state = JSON.stringify([status.messages, status.collections?.map((c) => c.solves)]);
    if (seen && (seen.state === state || Date.now() < seen.until)) return;
    const asked = Date.now();
    const page = await request(collectionPath(collection, "document", { id }));
    seen = { state, until: Date.now() + 100 * (Date.now() - asked) };
    const { document: card } = page;
    const isWebPage = /^https?:\/\//i.test(page.url ?? "");
    fill(slots[0], panel(card.title || id,
      [card.title && `${id} · `, moment(page.timestamp), page.url && " · ",
        isWebPage ? html("a", { href: page.url, rel: "noreferrer" }, page.url) : page.url],
      html("div", { class: "text", tabindex: 0 }, card.text || "This document has no text.")));
    fill(slots[1], panel("Label", null, verdict(card.result), scores(card.result),
      html("div", { class: "actions" },
        html("a", { class: "button", href: link("review", { collection, id }) }, "Correct it"))));
    fill(slots[2], why(page));
    fill(slots[3], panel("Neighbours", "With their share of its edge weight",
      list(page.neighbours.map(({ document: other, share }) => documentRow(other, percent(share))),
        "It has no neighbours.")));
  }

  return { element: html("div", { class: "grid" }, slots), refresh };
}
