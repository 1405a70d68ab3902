// Decisions on items, under the name that this browser's user has given.

import { write } from "../core/api.js";
import { html } from "../core/html.js";
import { steps } from "../core/router.js";
import { lockedForReaders } from "./controls.js";

const NAME = "vitto.reviewer";
const reviewer = () => localStorage.getItem(NAME) || undefined;

export const review = (id, decision, output) =>
  write(steps`training/review/${id}`, { decision, output, reviewer: reviewer() });

/** Resolves to `{items, refused}`. */
export const reviewMany = (ids, decision) => write("training/review", { ids, decision, reviewer: reviewer() });

export const ReviewerName = () => html`
  <input class="filter" aria-label="Your name, for the record" placeholder="Your name" maxlength="100"
    defaultValue=${reviewer()}
    onInput=${(event) => localStorage.setItem(NAME, event.target.value.trim())} ...${lockedForReaders()} />`;
