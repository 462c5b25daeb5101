// Labels any text as it is typed, without adding it to the collection.

import { request } from "../api.js";
import { fill, html } from "../dom.js";
import { empty, panel, scores, verdict } from "../parts.js";

const PAUSE_MS = 200;

export function predict(collection) {
  const hint = empty("The predicted label appears here as you type.");
  const answer = html("div", { "aria-live": "polite" }, hint);
  let timer = null;
  const input = html("textarea", {
    rows: 10, "aria-label": "Text to label", placeholder: "Type or paste any text",
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(ask, PAUSE_MS);
    },
  });

  async function ask() {
    const text = input.value;
    if (!text.trim()) return fill(answer, hint);
    const parts = await request("predict", { method: "POST", body: { collection, text } })
      .then((result) => [verdict(result), scores(result)], (error) => empty(error.message));
    if (text === input.value) fill(answer, parts);
  }

  return {
    element: html("div", { class: "grid" },
      html("div", { class: "wide" }, panel("Try a text", "Nothing is stored or published.", input)),
      html("div", {}, panel("Prediction", null, answer))),
  };
}
