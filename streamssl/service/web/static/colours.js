// Each class keeps one colour for as long as the page is open.

const assigned = new Map();
const PALETTE = [
  "#4c78e8", "#f59331", "#2fae7f", "#e5546b", "#9a68dd", "#e3c025", "#35b9d9", "#f08fca", "#8cc043", "#a06c4c",
  "#a3b8ff", "#b8402a", "#1f7a4a", "#ffb8a0", "#a8329a", "#8a8420", "#1a7f96", "#d0a8f5", "#8fe0c0", "#5a4fb5",
];
const GOLDEN_ANGLE = 137.508; // spreads any number of further hues apart

export function colour(collection, label) {
  if (label == null) return "var(--no-label)";
  if (!assigned.has(collection)) assigned.set(collection, new Map());
  const classes = assigned.get(collection);
  if (!classes.has(label)) classes.set(label, classes.size);
  const index = classes.get(label);
  return PALETTE[index] ?? `oklch(${55 + 11 * (index % 3)}% 0.14 ${(index * GOLDEN_ANGLE) % 360})`;
}

// A collection's classes by name. Taking colours in this order makes them survive a reload.
export function classesOf(summary) {
  const names = [...new Set([...Object.keys(summary.given), ...Object.keys(summary.classes)])];
  names.sort((a, b) => a.localeCompare(b)).forEach((name) => colour(summary.name, name));
  return names;
}
