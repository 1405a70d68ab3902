// The URL holds all that a page shows: its path, and its filters in the query.

import { Store, useStore } from "./store.js";

const here = () => ({ path: location.pathname, query: Object.fromEntries(new URLSearchParams(location.search)) });

export const place = new Store(here());

/** A template tag that escapes each value as one step of a path. */
export const steps = (strings, ...values) => String.raw({ raw: strings }, ...values.map(encodeURIComponent));

/** Leaves out the empty values. */
export function address(path, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""));
  return given.size ? `${path}?${given}` : path;
}

/** This page's address, with changes to its query. */
export const withQuery = (changes) => address(place.value.path, { ...place.value.query, ...changes });

export function go(url, { replace = false } = {}) {
  const before = location.pathname;
  history[replace ? "replaceState" : "pushState"](null, "", url);
  place.set(here());
  if (location.pathname !== before) scrollTo(0, 0);
}

/** The query, and a function that changes it without adding to the history. */
export function useQuery() {
  return [useStore(place).query, (changes) => go(withQuery(changes), { replace: true })];
}

/** The page for a path, and its `:id`. */
export function match(pages, path) {
  const [, section, rest] = path.match(/^(\/[^/]*)(?:\/(.+))?/);
  return rest ? [pages[`${section}/:id`], decodeURIComponent(rest)] : [pages[section]];
}

addEventListener("popstate", () => place.set(here()));

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const wantsAnotherTab = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey || link?.target;
  if (!link || wantsAnotherTab || event.defaultPrevented || link.hash) return;
  event.preventDefault();
  go(link.href);
});
