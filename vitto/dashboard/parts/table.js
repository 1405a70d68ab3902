// Tables, and the way through a list's pages.

import { count } from "../core/format.js";
import { classes, html, useRef } from "../core/html.js";
import { useQuery } from "../core/router.js";
import { Button } from "./controls.js";

/** Put this in a change of the query that makes a list another list. */
export const FIRST_PAGE = { cursor: null, from: null };

/**
 * A column is `{name, cell, kind, sort}`, where `kind` has classes such as "number" and "optional".
 * A click on a row follows its first link. `order` is the `sort` of a column, with a minus for descending.
 */
export function Table({ label, columns, rows, rowKey, order, onOrder, isStale }) {
  const follow = (event) => {
    if (event.target.closest("a, button") || !getSelection().isCollapsed) return;
    event.currentTarget.querySelector("a")?.click();
  };
  const heading = ({ name, kind, sort }) => {
    const direction = sort && { [sort]: "ascending", [`-${sort}`]: "descending" }[order];
    const next = (direction ? direction === "ascending" : kind?.includes("number")) ? `-${sort}` : sort;
    return html`
      <th scope="col" class=${kind} aria-sort=${direction}>
        ${sort && onOrder ? html`<button type="button" onClick=${() => onOrder(next)}>${name}</button>` : name}
      </th>`;
  };
  return html`
    <div class=${classes("table", isStale && "stale")} aria-busy=${Boolean(isStale)}>
      <table aria-label=${label}>
        <thead><tr>${columns.map(heading)}</tr></thead>
        <tbody>
          ${rows.map((row) => html`
            <tr key=${rowKey(row)} onClick=${follow}>
              ${columns.map(({ kind, cell }) => html`<td class=${kind}>${cell(row)}</td>`)}
            </tr>`)}
        </tbody>
      </table>
    </div>`;
}

/** Keeps its place in the query. A cursor leads only forward, so after a reload the way back is to the start. */
export function Pager({ page, isStale }) {
  const [{ cursor, from }, setQuery] = useQuery();
  const earlier = useRef(new Map());
  const first = Number(from) || 0;
  const shown = [first + 1, first + page.items.length].map((row) => count(Math.min(row, page.total)));
  const next = () => {
    earlier.current.set(page.nextCursor, { cursor, from });
    setQuery({ cursor: page.nextCursor, from: first + page.items.length });
  };
  return Boolean(cursor || page.nextCursor) && html`
    <nav class="pager" aria-label="Pages">
      <span>${shown.join("–")} of ${count(page.total)}</span>
      <${Button} icon="left" label="Previous page" disabled=${!cursor}
        onClick=${() => setQuery(earlier.current.get(cursor) ?? FIRST_PAGE)} />
      <${Button} icon="right" label="Next page" disabled=${!page.nextCursor} onClick=${() => isStale || next()} />
    </nav>`;
}
