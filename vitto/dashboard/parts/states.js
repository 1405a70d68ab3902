// What stands in for data that is loading, absent or out of reach.

import { html } from "../core/html.js";
import { Button } from "./controls.js";
import { Icon } from "./icons.js";
import { Notice } from "./layout.js";

const TITLES = { 0: "No connection", 403: "Not allowed", 404: "Not found" };

export const Skeleton = ({ rows = 4 }) => html`
  <div class="skeleton" role="status" aria-busy="true" aria-label="Loading">
    ${Array.from({ length: rows }, () => html`<span />`)}
  </div>`;

export const Empty = ({ icon, title, action, children }) => html`
  <div class="empty">
    ${icon && html`<span class="empty-icon"><${Icon} name=${icon} /></span>`}
    <strong>${title}</strong>
    ${children && html`<p>${children}</p>`}
    ${action}
  </div>`;

export const Failure = ({ error, retry }) => html`
  <div class="failure" role="alert">
    <${Empty} icon="warning" title=${TITLES[error.status] ?? "That didn't work"}
      action=${error.status !== 404 && html`<${Button} onClick=${retry}>Try again<//>`}>${error.message}<//>
  </div>`;

export const ActionError = ({ of }) => of.error && html`<${Notice} tone="bad">${of.error.message}<//>`;

/** Its child is a function of the resource's data. */
export function Loaded({ from, rows, children }) {
  if (from.data !== undefined) return children(from.data);
  return from.error
    ? html`<${Failure} error=${from.error} retry=${from.reload} />`
    : html`<${Skeleton} rows=${rows} />`;
}
