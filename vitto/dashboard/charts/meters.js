// Amounts against a limit, and parts of a whole.

import { count } from "../core/format.js";
import { classes, html } from "../core/html.js";

const share = (part, whole) => `${whole > 0 ? Math.min((100 * part) / whole, 100) : 0}%`;

/** `limit` is marked if it is short of `max`, and the bar changes colour on reaching it. */
export function Meter({ label, value, max, limit = max }) {
  return html`
    <span class="meter" role="meter" aria-label=${label} aria-valuenow=${value} aria-valuemin="0"
      aria-valuemax=${Math.max(max, value)}>
      <span class=${classes("fill", limit != null && value >= limit ? "warn" : "first")}
        style=${{ width: share(value, max) }} />
      ${limit != null && limit < max && html`<span class="limit" style=${{ left: share(limit, max) }} />`}
    </span>`;
}

/** `parts` are `[amount, colour]`. A legend or a figure beside it must say the same in words. */
export const Parts = ({ parts, whole }) => html`
  <span class="parts" aria-hidden="true">
    ${parts.map(([amount, colour]) => amount > 0 && html`
      <span class=${colour} style=${{ width: share(amount, whole) }} />`)}
  </span>`;

/** `entries` are `[name, colour, amount]`. */
export const Legend = ({ entries }) => html`
  <ul class="legend">
    ${entries.map(([name, colour, amount]) => html`
      <li><i class=${classes("swatch", colour)} />${name}${amount != null && html`<b>${count(amount)}</b>`}</li>`)}
  </ul>`;
