// Charts. They stretch to their panel, so their text is ordinary HTML around them.

import { colour } from "./colours.js";
import { html, svg } from "./dom.js";
import { count, moment, percent, plural } from "./format.js";
import { link } from "./route.js";

const sum = (values) => values.reduce((a, b) => a + b, 0);

const axis = (...ticks) => html("div", { class: "axis" }, ticks.map((t) => html("span", {}, t)));

const stretched = (name, width, height, properties, ...shapes) =>
  svg("svg", {
    viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none",
    role: "img", "aria-label": name, ...properties,
  }, shapes);

export function sparkline(values) {
  const top = Math.max(1, ...values);
  const points = values.map((value, x) => `${x},${(0.95 - (0.9 * value) / top).toFixed(3)}`);
  return stretched("Recent throughput", Math.max(1, values.length - 1), 1, { class: "sparkline" },
    svg("polyline", { points: points.join(" ") }));
}

// Stacked columns. `counts[k][b]` is the number of documents of `labels[k]` in period b.
export function timeline(collection, { start, step, labels, counts }) {
  const totals = counts[0].map((_, period) => sum(counts.map((row) => row[period])));
  const top = Math.max(1, ...totals);
  const span = step * totals.length;
  const stacked = totals.map(() => 0);
  const layers = labels.map((label, k) => {
    const bars = counts[k].map((documents, period) => {
      stacked[period] += documents;
      return `M${period + 0.07} ${100 - (100 * stacked[period]) / top}h0.86v${(100 * documents) / top}h-0.86z`;
    });
    return svg("path", { d: bars.join(""), "--colour": colour(collection, label) });
  });
  const captions = totals.map((total, period) => {
    const lines = labels.map((label, k) => counts[k][period] && `${label ?? "no label"}: ${count(counts[k][period])}`);
    return total > 0 && svg("rect", { x: period, width: 1, height: 100 },
      svg("title", {}, [`From ${moment(start + period * step, span)}`, ...lines.filter(Boolean)].join("\n")));
  });
  return [
    html("div", { class: "axis ceiling" }, count(top)),
    stretched("Documents of each class over time", totals.length, 100, { class: "chart" }, layers, captions),
    axis(...[0, 0.5, 1].map((share) => moment(start + share * span, span))),
  ];
}

// Each column leads to its documents.
export function histogram(collection, counts) {
  const top = Math.max(1, ...counts);
  const columns = counts.map((documents, bin) => {
    const [least, most] = [bin / counts.length, (bin + 1) / counts.length];
    const name = `${percent(least)} to ${percent(most)}: ${plural(documents, "document")}`;
    return html("a", {
      href: link("browse", { collection, source: "inferred", least, most }),
      title: name, "aria-label": name, "--share": (documents / top).toFixed(3),
    });
  });
  return [
    html("div", { class: "axis ceiling" }, count(top)),
    html("div", { class: "chart histogram" }, columns),
    axis("0%", "50%", "100%"),
  ];
}
