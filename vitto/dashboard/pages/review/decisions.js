// Sends a reviewer's decisions in order, without making them wait, and takes them back.

import { plural } from "../../core/format.js";
import { Store } from "../../core/store.js";
import { review, reviewMany } from "../../parts/reviewer.js";
import { toast, toastError } from "../../parts/toasts.js";

const DONE = { approve: "Approved", reject: "Rejected", undo: "Brought back" };

/** The ids of the items whose decision is on its way. */
export const pending = new Store(new Set());
/** The batches of ids that can be undone, the latest last. */
export const undoable = new Store([]);
/** The ids that last came back to the queue, by an undo or because their decision failed. */
export const restored = new Store([]);

let last = Promise.resolve();
const inTurn = (work) => (last = last.then(work).catch(toastError));
const bringBack = (ids) => ids.length && restored.set(ids);

/** Resolves to the ids that were decided. */
async function send(ids, decision, output) {
  const { items, refused } = output
    ? { items: [await review(ids[0], decision, output)], refused: [] }
    : await reviewMany(ids, decision);
  const decided = items.map((item) => item.id);
  const said = decided.length ? `${DONE[decision]} ${plural(decided.length, "item")}.` : "";
  const failed = refused.length ? ` ${plural(refused.length, "item")} could not be: ${refused[0].error}` : "";
  if (decision !== "undo" && decided.length) undoable.set([...undoable.value, decided]);
  toast(said + failed, { isBad: refused.length > 0, undo: decision !== "undo" && decided.length > 0 && undo });
  return decided;
}

export async function decide(ids, decision) {
  pending.set(new Set([...pending.value, ...ids]));
  const decided = await inTurn(() => send(ids, decision));
  pending.set(new Set([...pending.value].filter((id) => !ids.includes(id))));
  bringBack(ids.filter((id) => !decided?.includes(id)));
}

/** It throws if the edit is refused, so that the editor can stay open with its text. */
export async function approveEdited(id, output) {
  await last;
  await send([id], "approve", output);
}

/** Takes back the latest batch, once all before it have been sent. */
export const undo = () =>
  inTurn(async () => {
    const ids = undoable.value.at(-1);
    if (!ids) return toast("There is nothing to undo.");
    const undone = await send(ids, "undo");
    undoable.set(undoable.value.filter((batch) => batch !== ids));
    bringBack(undone);
  });
