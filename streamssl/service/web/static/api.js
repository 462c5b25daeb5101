// Calls the daemon. A refusal becomes an Error with the daemon's own words.

export async function request(path, { method = "GET", body } = {}) {
  const response = await fetch(path, { method, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The daemon does not answer.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const collectionPath = (collection, view, query = {}) =>
  `api/collections/${encodeURIComponent(collection)}/${view}?${new URLSearchParams(query)}`;
