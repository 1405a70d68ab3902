// The latest things that happened.

import { plural, score, words } from "../core/format.js";
import { classes, html } from "../core/html.js";
import { useResource } from "../core/resource.js";
import { Icon } from "./icons.js";
import { storyOf } from "./item.js";
import { AgentLink, Card, Time } from "./layout.js";
import { Empty, Loaded } from "./states.js";

const GUARD = {
  watching: "The guard let learning resume",
  testing: "The guard began a test",
  halted: "The guard withdrew examples",
};
const ICONS = { example: "check", knowledge: "book", pattern: "pattern", memory: "memory" };

/** `[icon, tone, sentence]` for an event of the stream. */
function tell(event) {
  const name = event.type.split(".").at(-1);
  if (event.type === "introspection.guard") return ["shield", event.status === "watching"
    ? "good"
    : "bad", GUARD[event.status]];
  if (name === "taught") return ["teach", "info", "Was taught"];
  if (event.itemId && event.status === "active") return [ICONS[event.kind], "good", event.kind === "memory"
    ? "Remembered"
    : "Learned"];
  if (event.itemId && event.status === "review") return ["review", "warn", "Sent to review"];
  if (event.itemId && event.status === "candidate") return ["undo", "", "Back in the pool"];
  if (event.reason && event.count) return ["cross", "", `Dropped ${plural(event.count, "task")} with a low score`];
  if (event.itemId && event.reason) return ["cross", "", `Dropped: ${words(String(event.reason)).toLowerCase()}`];
  const known = {
    "conscience.training.started": ["train", "info", "Training began"],
    "conscience.training.progress": ["train", "info", `Training: ${event.done} of ${event.total} judged`],
    "conscience.training.completed": ["train", "good", "Training ended"],
    "conscience.training.failed": ["train", "bad", "Training failed"],
    "conscience.training.evaluated": ["test", "info", `Tested, with a score of ${score(event.quality)}`],
    "conscience.training.replayed": ["replay", "info", "A replay ended"],
  };
  return known[event.type] ?? ["info", "", event.type];
}

/** Joins each run of like events that have no text to tell them apart. */
function runs(happenings) {
  const found = [];
  for (const { data, text } of happenings) {
    const [icon, tone, sentence] = tell(data);
    const last = found.at(-1);
    const isAlike = last?.sentence === sentence && last.data.agentId === data.agentId;
    if (isAlike && !text && !last.text) last.times += 1;
    else found.push({ data, text, icon, tone, sentence, times: 1 });
  }
  return found;
}

function Run({ data, text, icon, tone, sentence, times, namesAgent }) {
  const agent = namesAgent && data.agentId && html`<span class="muted">· <${AgentLink} id=${data.agentId} /></span>`;
  const about = times > 1 ? `${times} in a row` : (text ?? (data.taskId && `Task ${data.taskId}`));
  return html`
    <li>
      <span class=${classes("feed-icon", tone)}><${Icon} name=${icon} /></span>
      <div>
        <div class="row unbroken">
          <span class="clip">${sentence} ${agent}</span>
          <${Time} at=${data.time} />
        </div>
        ${about && html`
          <a class="clip quiet muted" dir="auto" href=${data.itemId && storyOf(data.itemId)}>${about}</a>`}
      </div>
    </li>`;
}

export function FeedCard({ agentId, scope }) {
  const feed = useResource("happenings", { agentId, scope, limit: 50 }, { live: 1000 });
  const list = ({ items }) =>
    items.length
      ? html`
        <ol aria-label="Latest happenings">
          ${runs(items).map((run) => html`<${Run} ...${run} namesAgent=${!agentId} />`)}
        </ol>`
      : html`<${Empty} title="Nothing has happened yet">What is learned, reviewed or dropped shows here.<//>`;
  return html`
    <${Card} title="Live feed" about="As it happens" kind="feed" flush>
      <${Loaded} from=${feed} rows=${9}>${list}<//>
    <//>`;
}
