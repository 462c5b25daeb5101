// The operator's view: workers, collections and refused messages.

import { fill, html } from "../dom.js";
import { ago, count, duration, percent } from "../format.js";
import { empty, panel, table } from "../parts.js";
import { link } from "../route.js";
import { tiles, workers } from "../tiles.js";

const reasons = (worker) => [...new Set([...worker.unhealthy, ...worker.unready])];

const prose = (text) => html("div", { class: "prose" }, text);

// Everything that is wrong in the group, as lines of text.
export const problems = (status) => [
  ...reasons(status),
  ...status.peers.flatMap((peer) =>
    (peer.status ? reasons(peer.status).map((line) => `${peer.url}: ${line}`) : [peer.error])),
];

function workerRow({ url, status: worker, error }) {
  if (!worker) return [url, prose(error), "", "", "", "", ""];
  const documents = worker.collections?.reduce((sum, summary) => sum + summary.documents, 0);
  return [url, prose(reasons(worker).join("; ") || "ready"),
    count(documents), count(worker.messages), count(worker.lag), ago(worker.started_at), worker.version];
}

const collectionRow = (summary) => [
  html("a", { href: link("overview", { collection: summary.name }) }, summary.name),
  summary.method, count(summary.documents), count(Object.keys(summary.classes).length),
  count(summary.unlabelled), count(summary.waiting_labels), count(summary.waiting_links),
  percent(summary.residual), ago(summary.solved_at), duration(summary.solve_seconds),
  percent(summary.live_accuracy),
];

export function health() {
  const figures = html("div", { class: "tiles" });
  const slots = [0, 1, 2, 3].map(() => html("div", { class: "full" }));

  function refresh(status, summary) {
    const notices = workers(status).flatMap((worker) => worker.notices);
    const letters = workers(status).flatMap((worker) => worker.recent_dead_letters)
      .sort((a, b) => b.at - a.at)
      .map(({ at, cause, topic, partition, offset }) => [ago(at), prose(cause), topic, partition, offset]);
    fill(figures, tiles(status, summary));
    fill(slots[0], notices.length > 0 &&
      panel("Notices", null, notices.map((notice) => html("p", {}, notice))));
    fill(slots[1], panel("Workers", null,
      table(["Address", "State", "Documents", "Messages", "Lag", "Started", "Version"],
        [{ url: location.origin, status }, ...status.peers].map(workerRow))));
    fill(slots[2], panel("Collections", status.peers.length > 0 && "On this worker",
      status.collections?.length
        ? table(["Name", "Method", "Documents", "Classes", "No label", "Labels waiting",
          "Links waiting", "Residual", "Solved", "Took", "Live accuracy"],
        status.collections.map(collectionRow))
        : empty(status.collections ? "None yet." : "The engine is busy.")));
    fill(slots[3], panel("Dead letters",
      letters.length > 0 && "The latest refused messages. streamssl dead-letters lists them all.",
      letters.length
        ? table(["When", "Cause", "Topic", "Partition", "Offset"], letters)
        : empty("No message has been refused since the start.")));
  }

  return { element: html("div", {}, figures, html("div", { class: "grid" }, slots)), refresh };
}
