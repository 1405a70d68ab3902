// One replay: its progress, its difference and its cost.

import { Meter } from "../../charts/meters.js";
import { write } from "../../core/api.js";
import { count, dollars, plural, words } from "../../core/format.js";
import { html, useState } from "../../core/html.js";
import { useResource } from "../../core/resource.js";
import { go, steps } from "../../core/router.js";
import { Button } from "../../parts/controls.js";
import { ask } from "../../parts/dialog.js";
import { storyOf, storyOfTask } from "../../parts/item.js";
import { AgentLink, Badge, Card, Notice, Tile } from "../../parts/layout.js";
import { nameOf } from "../../parts/policy.js";
import { storyPath } from "../../parts/story.js";
import { Table } from "../../parts/table.js";

const [AT_FIRST, MORE] = [8, 24];
const CHANGES = { added: ["good", "Added"], removed: ["bad", "Removed"], review: ["warn", "To review"] };
const COLUMNS = [
  { name: "Item", kind: "main", cell: (change) => html`<${Changed} ...${change} />` },
  { name: "Change", cell: ({ change }) => html`<${Badge} tone=${CHANGES[change][0]}>${CHANGES[change][1]}<//>` },
  { name: "Agent", kind: "optional", cell: ({ agentId }) => html`<${AgentLink} id=${agentId} />` },
  { name: "Reason", kind: "optional", cell: ({ reason }) => (reason ? words(reason) : "–") },
];

/** A replay's record holds no text. A task that has never been an item has none elsewhere either. */
function Changed({ itemId, kind, agentId, taskId, scope }) {
  const item = useResource(storyPath(itemId)).data?.item;
  const name = taskId ? `Task ${taskId}` : `${words(kind)} ${itemId.slice(0, 8)}`;
  return html`
    <a class="clip quiet" href=${taskId && agentId ? storyOfTask({ agentId, taskId, scope }) : storyOf(itemId)}>
      ${item?.prompt ?? item?.content ?? name}
    </a>`;
}

function Changes({ changes, total }) {
  const [shown, setShown] = useState(AT_FIRST);
  return html`
    <div class="inset">
      <${Table} label="Changes" columns=${COLUMNS} rows=${changes.slice(0, shown)} rowKey=${({ itemId }) => itemId} />
      ${total > shown && html`
        <div class="pager">
          <span>The first ${count(Math.min(shown, changes.length))} of ${count(total)}</span>
          ${changes.length > shown && html`<${Button} onClick=${() => setShown(shown + MORE)}>Show more<//>`}
        </div>`}
    </div>`;
}

/** Asks for a replay, and goes to its page. */
export async function start(request) {
  const { replayId } = await write("training/replay?wait=false", request);
  go(steps`/replay/${replayId}`);
}

export const isOpen = ({ status }) => ["queued", "running", "rolling-back"].includes(status);

export const describe = ({ policy }) =>
  Object.entries(policy ?? {}).map(([key, value]) => `${nameOf(key)} ${value ?? "as by default"}`).join(", ") ||
  "The policy as it is";

export const whom = ({ agentIds }) => agentIds?.join(", ") ?? "All agents";

const summary = (request) => `${describe(request)}, for ${request.agentIds ? whom(request) : "all agents"}`;

export function ReplayStatus({ status, request }) {
  if (status === "done") return html`
    <${Badge} tone=${request.apply && "good"}>${request.apply ? "Applied" : "Preview"}<//>`;
  return html`<${Badge} tone=${status === "failed" ? "bad" : isOpen({ status }) && "info"}>${words(status)}<//>`;
}

export function Result({ replay }) {
  const { request, status, added, removed, review, changes, missingVerdicts } = replay;
  const actions = html`
    <${ReplayStatus} ...${replay} />
    ${status === "done" && (request.apply
      ? html`<${Button} changes icon="undo" onClick=${() => rollBack(replay)}>Roll back<//>`
      : html`<${Button} changes kind="primary" icon="check" onClick=${() => apply(replay)}>Apply<//>`)}`;
  return html`
    <${Card} title="Difference" about=${summary(request)}
      actions=${actions}>
      ${isOpen(replay)
        ? html`<${Progress} ...${replay.progress} />`
        : html`
          <div class="tiles plain">
            <${Tile} label="Added" value=${count(added)} />
            <${Tile} label="Removed" value=${count(removed)} />
            <${Tile} label="To review" value=${count(review)} />
            <${Tile} label=${request.apply ? "Spent" : "Would cost"}
              value=${dollars(request.apply ? replay.spentUsd : replay.estimatedCostUsd)}>
              ${missingVerdicts > 0 && `For ${plural(missingVerdicts, "verdict")}`}
            <//>
          </div>`}
      ${replay.notices.map((notice) => html`<${Notice} tone=${status === "failed" ? "bad" : "warn"}>${notice}<//>`)}
      ${changes.length > 0 && html`<${Changes} changes=${changes} total=${added + removed + review} />`}
    <//>`;
}

function Progress({ recordsRead, records, agentsDone, agents }) {
  const [done, all, what] = agents ? [agentsDone, agents, "agents done"] : [recordsRead, records, "records read"];
  return html`
    <p class="row" role="status">
      <span class="spinner" />${all ? `${count(done)} of ${count(all)} ${what}` : "Starting"}
    </p>
    <${Meter} label="Progress" value=${done} max=${all} limit=${null} />`;
}

const apply = ({ request, added, removed, review, estimatedCostUsd }) =>
  ask({
    title: "Apply this replay?",
    about: `${summary(request)}. The preview added ${count(added)}, removed ${count(removed)} and sent
      ${count(review)} to review, for about ${dollars(estimatedCostUsd)}. The thresholds stay in force.
      You can roll it back for 30 days.`,
    verb: "Apply",
    action: () => start({ ...request, apply: true }),
  });

const rollBack = ({ replayId }) =>
  ask({
    title: "Roll this replay back?",
    about: "Each agent that no later replay has changed gets back its examples and its policy.",
    verb: "Roll back",
    isDangerous: true,
    action: () => write(steps`training/replay/${replayId}/rollback?wait=false`),
  });
