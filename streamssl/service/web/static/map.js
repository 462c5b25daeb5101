// The map of a sample of the graph. Points keep their places from one refresh to the next.

import { colour } from "./colours.js";
import { svg } from "./dom.js";
import { arrange } from "./forces.js";
import { link } from "./route.js";

const [WIDTH, HEIGHT, MARGIN] = [640, 440, 14];
const WARM_SHARE = 0.25; // with fewer points left from the last sample, the layout starts afresh
const remembered = new Map(); // by collection: the last edges, and each id's point

const mean = (values) => values.reduce((a, b) => a + b, 0) / (values.length || 1);

// A new point starts among its neighbours that have a place, so that few steps settle it.
function startingPoints(known, edges) {
  const around = known.map(() => []);
  for (const [a, b] of edges) {
    if (known[b]) around[a].push(known[b]);
    if (known[a]) around[b].push(known[a]);
  }
  return known.map((point, index) => point ?? {
    x: mean(around[index].map(({ x }) => x)) + Math.cos(index * 2.4) / 9,
    y: mean(around[index].map(({ y }) => y)) + Math.sin(index * 7) / 9,
  });
}

function place(collection, { ids, edges }) {
  const last = remembered.get(collection);
  const shape = JSON.stringify([ids, edges]);
  const known = ids.map((id) => last?.points.get(id));
  if (last?.shape === shape) return known;
  const warm = known.filter(Boolean).length > WARM_SHARE * ids.length;
  const points = startingPoints(warm ? known : ids.map(() => null), edges);
  arrange(points, edges, { warm });
  remembered.set(collection, { shape, points: new Map(ids.map((id, i) => [id, points[i]])) });
  return points;
}

function scale(values, size) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const share = (value) => (high > low ? (value - low) / (high - low) : 0.5);
  return values.map((value) => (MARGIN + share(value) * (size - 2 * MARGIN)).toFixed(1));
}

export function graphMap(collection, sample) {
  const points = place(collection, sample);
  const x = scale(points.map((point) => point.x), WIDTH);
  const y = scale(points.map((point) => point.y), HEIGHT);
  const lines = sample.edges.map(([a, b]) => `M${x[a]} ${y[a]}L${x[b]} ${y[b]}`);
  const dots = sample.ids.map((id, i) =>
    svg("a", { href: link("document", { collection, id }), tabindex: -1 },
      svg("circle", {
        cx: x[i], cy: y[i], r: sample.given[i] ? 5.5 : 3.8, class: sample.given[i] && "given",
        "--colour": colour(collection, sample.labels[i]),
      }, svg("title", {}, `${id}: ${sample.labels[i] ?? "no label"}`))));
  return svg("svg", {
    class: "map", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Map of the graph",
  },
    svg("path", { d: lines.join("") }),
    dots.filter((_, i) => !sample.given[i]),
    dots.filter((_, i) => sample.given[i]));
}
