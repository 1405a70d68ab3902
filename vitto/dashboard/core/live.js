// Follows the event stream, to know when to read again. It uses fetch, since EventSource can't send a token.

import { outdate, send } from "./api.js";
import { Store } from "./store.js";

const RETRY_MS = 3000;

export const connection = new Store("connecting");
/** Counts the times that the stream has had something to tell. */
export const news = new Store(0);

/** Listens while the tab is visible, since a browser has few connections to spare. Returns the way to stop. */
export function listen() {
  let controller;
  const restart = () => {
    controller?.abort();
    controller = new AbortController();
    if (!document.hidden) follow(controller.signal);
  };
  restart();
  document.addEventListener("visibilitychange", restart);
  return () => {
    document.removeEventListener("visibilitychange", restart);
    controller.abort();
  };
}

async function follow(signal) {
  while (!signal.aborted) {
    try {
      const reader = (await send("/vitto-api/training/events", { signal })).body.getReader();
      if (connection.value === "lost") outdate();
      connection.set("live");
      // The opening comment counts too: something may have happened while nobody listened.
      while (!(await reader.read()).done) news.set(news.value + 1);
    } catch {
      // It shows as the state of the connection.
    }
    if (signal.aborted) return;
    connection.set("lost");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
