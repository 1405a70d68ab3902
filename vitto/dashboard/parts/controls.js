// Buttons and form controls.

import { classes, html, useEffect, useId, useRef, useState } from "../core/html.js";
import { useKeys } from "../core/keys.js";
import { useResource } from "../core/resource.js";
import { withQuery } from "../core/router.js";
import { canChange } from "../core/session.js";
import { count } from "../core/format.js";
import { Icon } from "./icons.js";

const TYPING_PAUSE_MS = 250;
const LOCKED = { disabled: true, title: "This needs the admin token." };

/** The attributes that lock a control which changes something, for a caller who may only read. */
export const lockedForReaders = () => (canChange() ? {} : LOCKED);

/** `changes`: it writes. `keys` shows its shortcut. With `href` it is a link. A busy one keeps the focus. */
export function Button({ kind, icon, keys, changes, isBusy, label, children, ...rest }) {
  const own = rest.href ? {} : { type: "button" };
  return html`
    <${rest.href ? "a" : "button"} class=${classes("button", kind, !children && "square")} aria-label=${label}
      title=${label} aria-disabled=${isBusy} ...${own} ...${rest} ...${changes && lockedForReaders()}>
      ${isBusy ? html`<span class="spinner" />` : icon && html`<${Icon} name=${icon} />`}
      ${children}${keys && html`<kbd aria-hidden="true">${keys}</kbd>`}
    <//>`;
}

/** A labelled input, or `as` another element. */
export function Field({ label, hint, as = "input", ...rest }) {
  const id = useId();
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      <${as} id=${id} aria-describedby=${hint && `${id}-hint`} ...${rest} />
      ${hint && html`<p class="hint" id=${`${id}-hint`}>${hint}</p>`}
    </div>`;
}

/** `options` are `[value, text]` pairs. A value that is not among them is added, since it may come from the URL. */
export function Select({ label, value = "", options, onChange, ...rest }) {
  const all = options.some(([its]) => its === value) ? options : [...options, [value, value]];
  return html`
    <select aria-label=${label} value=${value} onChange=${(event) => onChange(event.target.value)} ...${rest}>
      ${all.map(([its, text]) => html`<option key=${its} value=${its}>${text}</option>`)}
    </select>`;
}

export function AgentSelect({ none = "All agents", ...rest }) {
  const { data = [] } = useResource("agent-ids", {}, { all: true });
  return html`
    <${Select} label=${rest.id ? null : "Agent"} options=${[["", none], ...data.map((id) => [id, id])]} ...${rest} />`;
}

export function Switch({ label, checked, onChange }) {
  return html`
    <label class="switch">
      <input type="checkbox" role="switch" checked=${checked} onChange=${(event) => onChange(event.target.checked)}
        ...${lockedForReaders()} />
      ${label}
    </label>`;
}

/** Links that set `name` in the query, and drop the keys of `resets`. `options` are `[value, text, count]`. */
export function Tabs({ label, name, value, options, resets, kind = "tabs" }) {
  return html`
    <nav class=${kind} aria-label=${label}>
      ${options.map(([its, text, number]) => html`
        <a href=${withQuery({ ...resets, [name]: its })} aria-current=${its === value}>
          ${text}${number > 0 && html`<span class="count">${count(number)}</span>`}
        </a>`)}
    </nav>`;
}

/** Reports its text once the typing pauses. `isMain`: the key / leads to it. */
export function TextFilter({ label, value = "", onChange, isMain }) {
  const [typed, setTyped] = useState(value);
  const input = useRef();
  useKeys(isMain ? { "/": () => input.current.select() } : {});
  useEffect(() => setTyped(value), [value]);
  useEffect(() => {
    const timer = typed !== value && setTimeout(() => onChange(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return html`
    <div class=${isMain ? "search" : "filter"}>
      ${isMain && html`<${Icon} name="search" />`}
      <input ref=${input} type="search" aria-label=${label} placeholder=${label} value=${typed}
        onInput=${(event) => setTyped(event.target.value)} />
      ${isMain && !typed && html`<kbd aria-hidden="true">/</kbd>`}
    </div>`;
}

/** Calls `onSubmit` with the fields that are filled in. Ctrl+Enter submits from a text area too. */
export function Form({ onSubmit, ...rest }) {
  const submit = (event) => {
    event.preventDefault();
    onSubmit(Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value.trim())));
  };
  const submitOnKeys = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
  };
  return html`<form class="form" onSubmit=${submit} onKeyDown=${submitOnKeys} ...${rest} />`;
}
