// Modal dialogs. The browser keeps the focus inside one, and Escape closes it.

import { classes, html, useLayoutEffect, useRef } from "../core/html.js";
import { useAction } from "../core/resource.js";
import { Store, useStore } from "../core/store.js";
import { Button, Form } from "./controls.js";
import { ActionError } from "./states.js";
import { toast, toastError } from "./toasts.js";

const shown = new Store(null);

export const openDialog = (content) => shown.set(content);
export const closeDialog = () => shown.set(null);
export const Dialogs = () => useStore(shown);

/** Open for as long as it is rendered. The focus then goes back to where it was. */
export function Dialog({ title, about, kind, onClose = closeDialog, children }) {
  const element = useRef();
  useLayoutEffect(() => {
    const [dialog, opener] = [element.current, document.activeElement];
    dialog.showModal();
    dialog.querySelector("input, textarea, [data-first]")?.focus();
    return () => {
      dialog.close();
      opener?.focus();
    };
  }, []);
  const cancel = (event) => {
    event.preventDefault();
    onClose();
  };
  // A stray click must not discard what has been typed.
  const dismiss = (event) => kind && event.target === element.current && onClose();
  return html`
    <dialog ref=${element} class=${classes("dialog", kind)} aria-label=${title} onCancel=${cancel}
      onMouseDown=${dismiss}>
      <div class="dialog-body">
        <header>
          <div><h2>${title}</h2>${about && html`<p>${about}</p>`}</div>
          <${Button} kind="ghost" icon="cross" label="Close" onClick=${onClose} />
        </header>
        ${children}
      </div>
    </dialog>`;
}

/**
 * Runs `action` on its fields once a person has agreed, and shows any error in place.
 * With `Result` it then shows what came of it, and otherwise it closes.
 */
export function ActionDialog({ title, about, verb, isDangerous, action, Result, children }) {
  const done = useAction(async (fields) => {
    const mine = shown.value;
    const isLeft = () => shown.value !== mine; // closing it doesn't stop the server
    const result = await Promise.resolve(action(fields)).catch((error) => {
      if (isLeft()) toastError(error);
      throw error;
    });
    if (Result && isLeft()) toast(`${title}: done.`);
    if (!Result && !isLeft()) closeDialog();
    return result;
  });
  if (Result && done.result) {
    return html`
      <${Dialog} key="result" title=${title}>
        <div class="stack" role="status"><${Result} ...${done.result} /></div>
        <footer><${Button} kind="primary" data-first onClick=${closeDialog}>Done<//></footer>
      <//>`;
  }
  return html`
    <${Dialog} title=${title} about=${about}>
      <${Form} onSubmit=${done.run}>
        ${children}
        <${ActionError} of=${done} />
        <footer>
          <${Button} data-first=${isDangerous} onClick=${closeDialog}>Cancel<//>
          <${Button} type="submit" data-first kind=${isDangerous ? "danger" : "primary"} isBusy=${done.isBusy}>
            ${verb}
          <//>
        </footer>
      <//>
    <//>`;
}

export const ask = (props) => openDialog(html`<${ActionDialog} ...${props} />`);
