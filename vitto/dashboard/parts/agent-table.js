// Agents, side by side.

import { count, percent, points } from "../core/format.js";
import { html } from "../core/html.js";
import { steps } from "../core/router.js";
import { Badge } from "./layout.js";
import { Table } from "./table.js";

const STOPPED_BY = {
  cap: "At its cap",
  "topic-cap": "At a topic's cap",
  "review-full": "Review is full",
  budget: "Out of budget",
};

/** `[tone, text]` */
function standing({ guard, blockedBy, status }) {
  if (guard.status !== "watching") return ["bad", guard.status === "halted" ? "Halted" : "Under test"];
  if (blockedBy.some(({ reason }) => reason === "disabled")) return ["", "Off"];
  const stop = blockedBy.find(({ reason }) => reason in STOPPED_BY);
  return stop ? ["warn", STOPPED_BY[stop.reason]] : ["good", status === "trained" ? "Trained" : "Learning"];
}

export function AgentStatus({ agent }) {
  const [tone, text] = standing(agent);
  return html`<${Badge} tone=${tone}><i class="dot" />${text}<//>`;
}

/** Only a lift whose interval leaves out 0 has a colour. */
export const liftTone = ({ low, high }) => (low > 0 ? "up" : high < 0 ? "down" : "muted");

const VALUES = {
  name: (agent) => agent.agentId,
  status: (agent) => standing(agent)[1],
  tasks: (agent) => agent.tasks,
  served: (agent) => agent.corpus.active,
  review: (agent) => agent.corpus.review,
  waiting: (agent) => agent.corpus.candidates,
  success: (agent) => agent.successRate ?? -1,
  lift: (agent) => agent.lift.estimate ?? -2,
};

const counted = (name, sort, kind) => ({ name, sort, kind, cell: (agent) => count(VALUES[sort](agent)) });
const COLUMNS = [
  {
    name: "Agent",
    sort: "name",
    kind: "main brief",
    cell: (agent) => html`<a class="clip quiet strong" href=${steps`/agents/${agent.agentId}`}>${agent.agentId}</a>`,
  },
  { name: "Status", sort: "status", cell: (agent) => html`<${AgentStatus} agent=${agent} />` },
  counted("Tasks", "tasks", "number optional"),
  counted("Served", "served", "number"),
  counted("In review", "review", "number optional"),
  counted("Waiting", "waiting", "number optional"),
  { name: "Success", sort: "success", kind: "number optional", cell: (agent) => percent(agent.successRate) },
  {
    name: "Lift",
    sort: "lift",
    kind: "number optional",
    cell: ({ lift }) => html`<span class=${liftTone(lift)} title=${lift.detail}>${points(lift.estimate)}</span>`,
  },
];

export function ordered(agents, order) {
  const name = order.replace("-", "");
  const [value, sign] = [Object.hasOwn(VALUES, name) ? VALUES[name] : VALUES.name, order.startsWith("-") ? -1 : 1];
  return agents.toSorted((one, other) => sign * ((value(one) > value(other)) - (value(one) < value(other))));
}

export const AgentTable = ({ agents, ...rest }) =>
  html`<${Table} label="Agents" columns=${COLUMNS} rows=${agents} rowKey=${VALUES.name} ...${rest} />`;
