// Each class keeps one colour for as long as the page is open.

const assigned = new Map();
const GOLDEN_ANGLE = 137.508; // spreads any number of hues apart
const LIGHTNESS = [0.62, 0.76, 0.68, 0.54];

export function colour(collection, label) {
  if (label == null) return "var(--no-label)";
  if (!assigned.has(collection)) assigned.set(collection, new Map());
  const classes = assigned.get(collection);
  if (!classes.has(label)) classes.set(label, classes.size);
  const index = classes.get(label);
  const hue = (262 + index * GOLDEN_ANGLE) % 360;
  return `oklch(${LIGHTNESS[(index + (index >> 3)) % 4]} 0.155 ${hue.toFixed(1)})`;
}

// A collection's classes by name. Taking colours in this order makes them survive a reload.
export function classesOf(summary) {
  const names = [...new Set([...Object.keys(summary.given), ...Object.keys(summary.classes)])];
  names.sort((a, b) => a.localeCompare(b)).forEach((name) => colour(summary.name, name));
  return names;
}
