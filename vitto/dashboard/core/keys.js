// Keyboard shortcuts. They keep out of the way of typing, and of an open dialog.

import { useLayoutEffect, useRef } from "./html.js";

const CHORD_MS = 1500;
const bound = new Set();
let chordBegan = -Infinity;

/** `keys` maps names such as "j", "g r" and "mod+k" to functions, for as long as the component is shown. */
export function useKeys(keys) {
  const latest = useRef();
  latest.current = keys;
  useLayoutEffect(() => {
    bound.add(latest);
    return () => bound.delete(latest);
  }, []);
}

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.altKey || document.querySelector("dialog[open]")) return;
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  const hasModifier = event.metaKey || event.ctrlKey;
  if (isTyping && !(hasModifier && event.key === "k")) return;

  const inChord = event.timeStamp - chordBegan < CHORD_MS;
  const name = (hasModifier ? "mod+" : inChord ? "g " : "") + event.key;
  chordBegan = name === "g" ? event.timeStamp : -Infinity;
  const handler = [...bound].findLast(({ current }) => current[name])?.current[name];
  if (handler) {
    event.preventDefault();
    handler(event);
  }
});
