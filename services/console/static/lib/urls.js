// Addresses, with every inserted value escaped.

/** A template tag: path`/v1/cases/${id}`. */
export const path = (parts, ...values) =>
  String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** Empty values are left out, and a list is joined by commas. */
export function withQuery(address, query) {
  const pairs = Object.entries(query).filter(([, value]) => String(value ?? "") !== "");
  return pairs.length ? `${address}?${new URLSearchParams(pairs)}` : address;
}

/** Keep a page's filters in its address, so that Back and a reload find them. */
export const rememberQuery = (query) =>
  history.replaceState(history.state, "", withQuery(location.hash.split("?")[0] || "#/", query));

/** The same for how far a list has been paged, which is no part of a link to it. */
export const rememberPlace = (list, place) =>
  history.replaceState({ ...history.state, [list]: place }, "");
export const placeIn = (list) => history.state?.[list];

export const SLUG = "[A-Za-z0-9_~\\-][A-Za-z0-9._~\\-]{0,127}";
export const SLUG_HINT = "Letters, digits, - _ ~ and dots, with no spaces.";
