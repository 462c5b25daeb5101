// Numbers and times as people read them.

const NONE = "–";
// Made once, because toLocaleString would build one of these at every call.
const NUMBER = new Intl.NumberFormat("en");
const [TIME, DATE_AND_TIME, DATE] = [
  { timeStyle: "medium" }, { dateStyle: "medium", timeStyle: "short" }, { dateStyle: "medium" },
].map((style) => new Intl.DateTimeFormat("en-GB", style));

export const count = (value) => (value == null ? NONE : NUMBER.format(Math.round(value)));

export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function percent(share) {
  if (share == null) return NONE;
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share > 0 && share < 0.01 ? 1 : 0)}%`;
}

export function duration(seconds) {
  if (seconds == null) return NONE;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 90) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

export function ago(time) {
  if (time == null) return NONE;
  const seconds = Math.round(Date.now() / 1000 - time);
  if (seconds < 2) return "just now";
  return `${seconds < 10 ? `${seconds} s` : duration(seconds)} ago`;
}

// A moment, as precisely as suits an axis that spans `span` seconds.
export function moment(time, span) {
  let style = DATE_AND_TIME;
  if (span < 6 * 3600) style = TIME;
  if (span > 20 * 86400) style = DATE;
  return style.format(time * 1000);
}
