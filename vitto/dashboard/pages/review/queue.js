// A list of things to decide, beside the one in hand.

import { plural } from "../../core/format.js";
import { classes, html, useEffect, useLayoutEffect, useRef, useState } from "../../core/html.js";
import { useKeys } from "../../core/keys.js";
import { useQuery } from "../../core/router.js";
import { canChange } from "../../core/session.js";
import { useStore } from "../../core/store.js";
import { Button, lockedForReaders } from "../../parts/controls.js";
import { ask } from "../../parts/dialog.js";
import { Score, Status, titleOf } from "../../parts/item.js";
import { Time } from "../../parts/layout.js";
import { Pager } from "../../parts/table.js";
import { decide, pending, restored } from "./decisions.js";
import { Conflict, Detail } from "./detail.js";

/** An entry is `{id, item, older}`. In a conflict, `item` is the newer of the two. */
const entryOf = (each) => (each.newer
  ? { id: `${each.newer.id}-${each.older.id}`, item: each.newer, older: each.older }
  : { id: each.id, item: each });

/** The page's entries, less those that are decided. They stay away until a page that was read afterwards has come. */
function useEntries(page) {
  const waiting = useStore(pending);
  const hidden = useRef({});
  if (hidden.current.page !== page) hidden.current = { page, ids: new Set() };
  useEffect(() => restored.subscribe((ids) => ids.forEach((id) => hidden.current.ids.delete(id))), []);
  for (const id of waiting) hidden.current.ids.add(id);
  const { ids } = hidden.current;
  return page.items.map(entryOf).filter(({ item, older }) => !ids.has(item.id) && !ids.has(older?.id));
}

export function Queue({ page, empty }) {
  const [{ item: wanted }, setQuery] = useQuery();
  const entries = useEntries(page);
  const [ticked, setTicked] = useState([]);
  const [edited, setEdited] = useState(null);
  const last = useRef({ index: 0 });
  const list = useRef();

  // The one in hand stays so while others come and go. When it goes, whatever takes its place is next.
  const places = [wanted, last.current.id].map((its) => entries.findIndex(({ id }) => its && id.includes(its)));
  const index = places.find((place) => place >= 0) ?? Math.max(Math.min(last.current.index, entries.length - 1), 0);
  const current = entries[index];
  last.current = { index, id: current?.id };
  const hadFocus = list.current?.contains(document.activeElement);
  const selected = entries.filter(({ id }) => ticked.includes(id));
  const isEditing = Boolean(current) && edited === current.id;

  useEffect(() => restored.subscribe(([id]) => setQuery({ item: id })), []);
  useLayoutEffect(() => {
    const row = list.current?.querySelector("[aria-current=true]");
    row?.scrollIntoView({ block: "nearest" });
    if (hadFocus) row?.focus();
  }, [current?.id]);

  const open = (entry) => entry && setQuery({ item: entry.id });
  const toggle = ({ id }) => setTicked((old) => (old.includes(id)
    ? old.filter((other) => other !== id)
    : [...old, id]));
  const toggleAll = () => setTicked(selected.length === entries.length ? [] : entries.map(({ id }) => id));
  const send = (some, decision, side = "item") => {
    setTicked((old) => old.filter((id) => !some.some((entry) => entry.id === id)));
    if (some.includes(current)) open(entries.slice(index).find((entry) => !some.includes(entry)));
    decide([...new Set(some.map((entry) => entry[side].id))], decision);
  };
  const rejectSelected = (side) =>
    ask({
      title: `Reject ${plural(selected.length, "item")}?`,
      about: "They will not be served, and their repeats will be refused. You can undo this.",
      verb: "Reject",
      isDangerous: true,
      action: () => send(selected, "reject", side),
    });
  const approve = () => send(selected.length ? selected : [current], "approve");
  const reject = (side) => (selected.length ? rejectSelected(side) : send([current], "reject", side));
  const edit = () => {
    open(current);
    setEdited(current.id);
  };

  const once = (action) => (event) => event.repeat || action(); // a key that is held down decides one item
  const [next, previous] = [() => open(entries[index + 1]), () => open(entries[index - 1])];
  const deciding = {
    a: once(approve),
    r: once(reject),
    x: () => toggle(current),
    X: toggleAll,
    Escape: () => setTicked([]),
    ...(current?.older ? { o: once(() => reject("older")) } : { e: edit }),
  };
  useKeys(current && !isEditing ? { j: next, k: previous, ...(canChange() && deciding) } : {});
  const moveByArrows = (event) => {
    const move = { ArrowDown: next, ArrowUp: previous }[event.key];
    if (move) event.preventDefault();
    move?.();
  };

  if (!current) return empty;
  const suffix = selected.length ? ` (${selected.length})` : "";
  const actions = current.older
    ? html`
      <${Button} changes icon="cross" keys="O" onClick=${() => reject("older")}>Reject older${suffix}<//>
      <${Button} changes icon="cross" keys="R" onClick=${() => reject()}>Reject newer${suffix}<//>
      <${Button} changes kind="primary" icon="check" keys="A" onClick=${approve}>Keep both${suffix}<//>`
    : html`
      <${Button} changes icon="cross" keys="R" onClick=${() => reject()}>Reject${suffix}<//>
      <${Button} changes icon="edit" keys="E" onClick=${edit}>Edit<//>
      <${Button} changes kind="primary" icon="check" keys="A" onClick=${approve}>Approve${suffix}<//>`;
  return html`
    <div class="queue">
      <header>
        <label class="row">
          <input type="checkbox" checked=${selected.length === entries.length} onChange=${toggleAll}
            indeterminate=${selected.length > 0 && selected.length < entries.length} ...${lockedForReaders()} />
          ${selected.length ? `${selected.length} selected` : "Select all"}
        </label>
        <span class="hint" aria-hidden="true"><kbd>J</kbd> <kbd>K</kbd> to move, <kbd>X</kbd> to select</span>
      </header>
      <ol ref=${list} aria-label="To decide" onKeyDown=${moveByArrows}>
        ${entries.map((entry) => html`
          <${Row} key=${entry.id} item=${entry.item} isCurrent=${entry === current} isTicked=${selected.includes(entry)}
            onOpen=${() => open(entry)} onToggle=${() => toggle(entry)} />`)}
      </ol>
      <${Pager} page=${page} />
    </div>
    ${current.older
      ? html`<${Conflict} newer=${current.item} older=${current.older} actions=${actions} />`
      : html`
        <${Detail} key=${isEditing} item=${current.item} actions=${actions} isEditing=${isEditing}
          onEdited=${() => setEdited(null)} />`}`;
}

/** Only the row in hand takes a tab stop, so that Tab gets past a long list. */
const Row = ({ item, isCurrent, isTicked, onOpen, onToggle }) => html`
  <li class=${classes(isCurrent && "current")}>
    <input type="checkbox" aria-label=${`Select: ${titleOf(item)}`} tabindex=${isCurrent ? 0 : -1} checked=${isTicked}
      onChange=${onToggle} ...${lockedForReaders()} />
    <button type="button" class="item-line" aria-current=${isCurrent} tabindex=${isCurrent ? 0 : -1} onClick=${onOpen}>
      <span class="clip" dir="auto">${titleOf(item)}</span>
      <span class="clip muted">${item.agentId ?? "Shared"} · <${Time} at=${item.createdAt} /></span>
    </button>
    ${item.suspect ? html`<${Status} ...${item} />` : item.score != null && html`<${Score} of=${item.score} />`}
  </li>`;
