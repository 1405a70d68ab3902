// Hooks that read from Vitto and write to it, with the state of each request.

import { outdated, read, readAll } from "./api.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./html.js";
import { news } from "./live.js";

const POLL_MS = 10_000; // tasks that become no item, and spending, are no news on the stream

/**
 * `{data, error, isLoading, reload}` for a path under /ai-api/platform. With no path, nothing is read.
 *
 * It is read again after each write. `live` also reads it when there is news, at most once in so many milliseconds.
 * `keep` shows the old data while that of a new query loads, and `all` joins the pages of a list.
 */
export function useResource(path, query, { live, keep, all, body } = {}) {
  const key = path && JSON.stringify([path, query, body]);
  const [state, setState] = useState({});
  const reload = useRef();

  useLayoutEffect(() => {
    if (!path) return;
    let controller, timer;
    let isBusy = false;
    const load = async () => {
      controller?.abort();
      const { signal } = (controller = new AbortController());
      isBusy = true;
      const result = await (all ? readAll : read)(path, query, { signal, body }).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      if (signal.aborted) return;
      isBusy = false;
      // A passing fault leaves the last answer on screen. What is gone or forbidden doesn't stay.
      const isPassing = result.error && !(result.error.status >= 400 && result.error.status < 500);
      setState((old) => ({ key, data: isPassing && old.key === key ? old.data : undefined, ...result }));
    };
    const loadSoon = () => {
      timer ??= setTimeout(() => {
        timer = undefined;
        if (isBusy) loadSoon();
        else if (!document.hidden) load();
      }, live);
    };
    reload.current = load;
    load();
    const poller = live && setInterval(loadSoon, POLL_MS);
    const subscriptions = [outdated.subscribe(load), ...(live ? [news.subscribe(loadSoon)] : [])];
    return () => {
      controller.abort();
      clearTimeout(timer);
      clearInterval(poller);
      subscriptions.forEach((end) => end());
    };
  }, [key]);

  const isCurrent = state.key === key;
  return {
    data: isCurrent || (keep && path) ? state.data : undefined,
    error: isCurrent ? state.error : undefined,
    isLoading: Boolean(path) && !isCurrent,
    reload: () => reload.current(),
  };
}

/** `{run, isBusy, result, error}` for something that a person sets off. It never runs twice at once. */
export function useAction(action) {
  const [state, setState] = useState({});
  const isRunning = useRef(false);
  const run = async (...values) => {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      setState({ result: await action(...values) });
    } catch (error) {
      setState({ error });
    }
    isRunning.current = false;
  };
  return { ...state, run };
}

/** Reads a resource again, for as long as `isOpen`. */
export function usePolling(resource, isOpen, everyMs = 700) {
  useEffect(() => {
    const timer = isOpen && setTimeout(resource.reload, everyMs);
    return () => clearTimeout(timer);
  }, [isOpen, resource.data, resource.error]);
}
