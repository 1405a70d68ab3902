// An item, wherever it is shown.

import { plural, score, words } from "../core/format.js";
import { html } from "../core/html.js";
import { withQuery } from "../core/router.js";
import { Badge } from "./layout.js";
import { Messages, Pane, Text } from "./text.js";

export const SOURCES = {
  "vitto-self-learning": "Self-learned",
  taught: "Taught",
  imported: "Imported",
  correction: "Correction",
  decision: "Decision",
  skill: "Skill",
  "pattern-extraction": "Extracted",
};
export const STATUSES = {
  active: "Served",
  review: "In review",
  candidate: "Waiting",
  rejected: "Rejected",
  retired: "Retired",
};
const TONES = { active: "good", review: "warn", candidate: "info", rejected: "bad" };
const LONGEST_LINE = 300;

/** A rejected item has no text to show. */
export const titleOf = (item) =>
  (item.prompt ?? item.content ?? (item.taskId ? `Task ${item.taskId}` : `Item ${item.id}`)).slice(0, LONGEST_LINE);

/** The address that opens an item's story over this page. */
export const storyOf = (itemId) => withQuery({ story: itemId, storyAgent: null, storyScope: null });
export const storyOfTask = ({ agentId, taskId, scope }) =>
  withQuery({ story: taskId, storyAgent: agentId, storyScope: scope });

export const Status = ({ status, suspect }) =>
  suspect
    ? html`<${Badge} tone="bad">Suspect<//>`
    : html`<${Badge} tone=${TONES[status]}>${STATUSES[status] ?? words(status)}<//>`;

export const Score = ({ of }) => html`<span class=${of == null ? "muted" : "score"}>${score(of)}</span>`;

export const Similarity = ({ of }) => html`
  <span class="score" title="The cosine of the two texts">${of.toFixed(2)}</span>`;

/** Two lines of a list, as a link to the story. A statement's first line stands for a prompt. */
export function ItemLine({ item }) {
  const [, head, rest] = item.content?.match(/^(.*)([\s\S]*)/) ?? [null, titleOf(item), item.output ?? ""];
  return html`
    <a class="item-line" href=${storyOf(item.id)}>
      <span class="clip" dir="auto">${head.slice(0, LONGEST_LINE)}</span>
      <span class="clip muted" dir="auto">${rest.slice(0, LONGEST_LINE).replace(/```\w*/g, "")}</span>
    </a>`;
}

/** The prompt and the output side by side. `editor` stands in for the text that a reviewer may change. */
export function ItemBody({ item, editor }) {
  if (item.content != null) {
    return html`<${Pane} label=${words(item.kind)}>${editor || html`<${Text} text=${item.content} />`}<//>`;
  }
  if (item.prompt == null) return html`<p class="muted">The text of a rejected item is not shown.</p>`;
  return html`
    <div class="panes">
      <${Pane} label="Prompt"><${Text} text=${item.prompt} /><//>
      <${Pane} label="Output">${editor || html`<${Text} text=${item.output} />`}<//>
    </div>
    ${item.steps.length > 0 && html`
      <details class="steps">
        <summary>${plural(item.steps.length, "step")} between them</summary>
        <${Messages} messages=${item.steps} />
      </details>`}`;
}
