// The row of figures that says whether the pipeline keeps up.

import { sparkline } from "./charts.js";
import { html } from "./dom.js";
import { ago, count, duration, percent, plural } from "./format.js";
import { link } from "./route.js";

const tile = (name, value, detail, tone) =>
  html("a", { class: `tile ${tone || ""}`, href: link("health") },
    html("span", { class: "note" }, name),
    html("strong", {}, value),
    html("span", { class: "note" }, detail));

// This worker and the others of its group that answer.
export const workers = (status) =>
  [status, ...status.peers.map((peer) => peer.status).filter(Boolean)];

export function tiles(status, summary) {
  const group = workers(status);
  const known = (name) => group.map((worker) => worker[name]).filter((value) => value != null);
  const total = (name) => (known(name).length ? known(name).reduce((a, b) => a + b) : null);
  const worst = (name) => (known(name).length ? Math.max(...known(name)) : null);
  const behind = total("lag") > Math.max(1000, 30 * total("messages_per_second"));
  const checked = summary?.checked_guesses;
  return [
    tile("Throughput", `${count(total("messages_per_second"))}/s`, sparkline(status.rates)),
    tile("Kafka lag", count(total("lag")), "messages", behind && "warning"),
    tile("Time to Redis", duration(worst("latency_p50")), `p99 ${duration(worst("latency_p99"))}`),
    tile("Dead letters", count(total("dead_letters")), "since the start",
      total("dead_letters") && "warning"),
    tile("Residual", percent(summary?.residual), `${count(summary?.queued ?? 0)} queued`),
    tile("Global solve", ago(summary?.solved_at),
      summary?.solved_at ? `took ${duration(summary.solve_seconds)}` : "none yet"),
    tile("Live accuracy", percent(summary?.live_accuracy),
      checked ? `on ${plural(checked, "new label")}` : "awaits new labels"),
  ];
}
