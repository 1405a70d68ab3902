// Brief word of what an action did.

import { classes, html, useLayoutEffect, useRef } from "../core/html.js";
import { Store, useStore } from "../core/store.js";
import { Icon } from "./icons.js";

const SHOWN_MS = 7000;
const latest = new Store(null);

/** It takes the place of the one before. `undo` is a function to offer. */
export function toast(text, { isBad, undo } = {}) {
  const mine = { text, isBad, undo };
  latest.set(mine);
  setTimeout(() => latest.value === mine && latest.set(null), isBad ? 2 * SHOWN_MS : SHOWN_MS);
}

export const toastError = (error) => toast(error.message, { isBad: true });

export function Toasts() {
  const shown = useStore(latest);
  const element = useRef();
  // As a popover that was opened last, it stands above a dialog.
  useLayoutEffect(() => {
    element.current.togglePopover(false);
    element.current.togglePopover(true);
  }, [shown]);
  const undo = () => {
    latest.set(null);
    shown.undo();
  };
  return html`
    <div ref=${element} class="toasts" popover="manual" role="status" aria-label="Last action">
      ${shown && html`
        <div class=${classes("toast", shown.isBad && "bad")}>
          <${Icon} name=${shown.isBad ? "warning" : "check"} />
          <span>${shown.text}</span>
          ${shown.undo && html`<button type="button" onClick=${undo}>Undo</button>`}
        </div>`}
    </div>`;
}
