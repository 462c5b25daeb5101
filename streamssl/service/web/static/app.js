// Shows the view that the address names, and refreshes it while the page is visible.
// A view is a function that returns { element, refresh(status, summary), keys? }.

import { request } from "./api.js";
import { classesOf } from "./colours.js";
import { fill, html } from "./dom.js";
import { noDocuments } from "./parts.js";
import { currentRoute, link } from "./route.js";
import { browse } from "./views/browse.js";
import { documentPage } from "./views/document.js";
import { health, problems } from "./views/health.js";
import { overview } from "./views/overview.js";
import { predict } from "./views/predict.js";
import { review } from "./views/review.js";

const REFRESH_MS = 2000;
const [BEHIND, REFRESH_BEHIND_MS] = [10000, 5000]; // a daemon with this lag needs its time for the stream
const TABS = { overview: "Overview", browse: "Browse", review: "Review", predict: "Try", health: "Health" };
const VIEWS = { overview, browse, review, predict, health, document: documentPage };
const NEED_DOCUMENTS = [browse, review, predict];

const byId = (id) => document.getElementById(id);
let status = null;
let collection = null;
let shown = { key: null };
let timer = null;

function chooseCollection(query) {
  const names = (status.collections ?? []).map((summary) => summary.name).sort();
  const fallback = names.includes("default") ? "default" : names[0];
  collection = query.collection ?? (names.includes(collection) ? collection : fallback) ?? "default";
  fill(byId("collection"), names.map((name) => html("option", {}, name)));
  byId("collection").value = collection;
  byId("collection").hidden = names.every((name) => name === collection);
  return status.collections?.find((summary) => summary.name === collection);
}

function showState(tone, text, lines) {
  byId("state").className = `state ${tone}`;
  byId("state").textContent = text;
  fill(byId("alert"), lines.map((line) => html("p", {}, line)));
}

async function render() {
  const { view: name, query } = currentRoute();
  const summary = chooseCollection(query);
  if (summary) classesOf(summary);
  fill(byId("tabs"), Object.entries(TABS).map(([view, title]) =>
    html("a", { href: link(view, { collection }), "aria-current": view === name && "page" }, title)));
  const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : overview;
  const blank = NEED_DOCUMENTS.includes(view) && status.collections && !summary?.documents;
  const key = JSON.stringify([location.hash, collection, blank]);
  if (key !== shown.key) {
    shown = { key, ...(blank ? { element: noDocuments() } : view(collection, query)) };
    byId("view").replaceChildren(shown.element);
    document.title = `${query.id ?? TABS[name] ?? "Overview"} · streamssl`;
    byId("view").querySelector("textarea")?.focus();
  }
  await shown.refresh?.(status, summary);
}

async function refresh() {
  clearTimeout(timer);
  let answered = false;
  try {
    status = await request("api/status");
    answered = true;
    const lines = problems(status);
    const trouble = status.unhealthy.length ? ["bad", "Stuck"] : ["warning", "Not ready"];
    await render().catch((error) => lines.length || fill(byId("view"), failure(error)));
    showState(...(lines.length ? trouble : ["good", "Healthy"]), lines);
  } catch (error) {
    if (answered) throw error;
    showState("bad", "Offline", [error.message]);
  } finally {
    clearTimeout(timer);
    const wait = answered && status.lag > BEHIND ? REFRESH_BEHIND_MS : REFRESH_MS;
    if (!document.hidden) timer = setTimeout(refresh, wait);
  }
}

function failure(error) {
  shown = { key: null }; // so that the next refresh starts the view again
  return html("section", { class: "panel welcome" }, html("p", {}, error.message));
}

byId("collection").addEventListener("change", ({ target }) => {
  const { view } = currentRoute();
  location.hash = link(view in TABS ? view : "overview", { collection: target.value });
});

byId("lookup").addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = link("document", { collection, id: byId("lookup-id").value.trim() });
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") byId("view").focus();
    return;
  }
  const keys = { "/": () => byId("lookup-id").select(), ...shown.keys };
  const action = keys[event.key.toLowerCase()];
  if (action) {
    event.preventDefault();
    action();
  }
});

addEventListener("hashchange", () => {
  byId("view").focus({ preventScroll: true });
  scrollTo(0, 0);
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
