// The address holds the view and its filters, so every screen can be linked to.

export function currentRoute() {
  const [, view, query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  return { view: view ?? "overview", query: Object.fromEntries(new URLSearchParams(query)) };
}

export const link = (view, query = {}) => `#/${view}?${new URLSearchParams(query)}`;
