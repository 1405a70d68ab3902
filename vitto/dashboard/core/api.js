// Vitto's HTTP interface. The token travels in a header, and is kept for the life of the tab.

import { address } from "./router.js";
import { Store } from "./store.js";

const TOKEN = "vitto.token";

/** Counts the times that all on screen has become out of date. */
export const outdated = new Store(0);
export const outdate = () => outdated.set(outdated.value + 1);
/** The latest refusal of the token. */
export const refusal = new Store(null);

export class ApiError extends Error {
  /** `status` is 0 if there was no answer. */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** It is kept as its UTF-8 bytes, since a header can hold nothing else. */
export function keepToken(token) {
  if (token) sessionStorage.setItem(TOKEN, String.fromCharCode(...new TextEncoder().encode(token)));
  else sessionStorage.removeItem(TOKEN);
}

/** Resolves to a successful response, and throws an `ApiError` for any other. */
export async function send(url, options = {}) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(url, { ...options, headers, cache: "no-store" }).catch(() => {
    throw new ApiError(0, "Vitto doesn't answer. Check that it is running.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  const error = new ApiError(response.status, problem.detail ?? `The server answered ${response.status}.`);
  if (response.status === 401) refusal.set(error);
  throw error;
}

/** With a body it is a POST, which changes nothing either. */
export async function read(path, query, { signal, body } = {}) {
  const options = body ? { method: "POST", body: JSON.stringify(body), signal } : { signal };
  return (await send(address(`/ai-api/platform/${path}`, query), options)).json();
}

/** The items of every page of a list. */
export async function readAll(path, query, options) {
  const items = [];
  let cursor = null;
  do {
    const page = await read(path, { ...query, limit: 1000, cursor }, options);
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}

/** A string is sent as it is. Even a write that fails may have changed something. */
export async function write(path, body = {}, method = "POST") {
  try {
    const options = { method, body: typeof body === "string" ? body : JSON.stringify(body) };
    return await (await send(`/vitto-api/${path}`, options)).json();
  } finally {
    outdate();
  }
}
