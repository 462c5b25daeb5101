// Builds elements. Strings become text nodes, so a document's text is never read as markup.

function build(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) =>
  children.flat(Infinity).filter((child) => child !== false && child != null);

export const html = (tag, properties = {}, ...children) =>
  build(document.createElement(tag), properties, children);

export const svg = (tag, properties = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

const sources = new WeakMap(); // by element: what it was last drawn from

// Fills an element with `draw()`, unless it was last drawn from equal `data`.
export function redraw(element, data, draw) {
  const source = JSON.stringify(data);
  if (sources.get(element) === source) return;
  fill(element, draw());
  sources.set(element, source);
}

// Replaces an element's children if they differ. Lists stay scrolled, and links stay focused.
export function fill(element, ...children) {
  const fresh = element.cloneNode();
  fresh.append(...present(children));
  if (fresh.isEqualNode(element)) return;
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  const lists = () => [...element.querySelectorAll(".rows, .scroll")];
  const offsets = lists().map((list) => [list.scrollLeft, list.scrollTop]);
  element.replaceChildren(...fresh.childNodes);
  lists().forEach((list, i) => offsets[i]?.some(Boolean) && list.scrollTo(...offsets[i]));
  const identity = (control) => control.getAttribute("href") ?? control.textContent;
  if (focused) {
    const controls = [...element.querySelectorAll("a, button")];
    controls.find((control) => identity(control) === identity(focused))?.focus({ preventScroll: true });
  }
}
