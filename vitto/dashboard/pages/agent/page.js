// One agent: how it is doing, its settings, and its tests.

import { LearningCard, SpanTabs, SuccessCard, useActivity } from "../../charts/activity.js";
import { FunnelCard } from "../../charts/funnel.js";
import { Meter } from "../../charts/meters.js";
import { count, percent, plural, short } from "../../core/format.js";
import { html } from "../../core/html.js";
import { useResource } from "../../core/resource.js";
import { address, go, steps, useQuery } from "../../core/router.js";
import { AgentStatus } from "../../parts/agent-table.js";
import { Button, Form, Select, Switch, Tabs } from "../../parts/controls.js";
import { FeedCard } from "../../parts/feed.js";
import { Hindrances } from "../../parts/hindrances.js";
import { storyOfTask } from "../../parts/item.js";
import { Page, Tile } from "../../parts/layout.js";
import { Loaded } from "../../parts/states.js";
import { toast, toastError } from "../../parts/toasts.js";
import { CapsCard, SourcesCard } from "./composition.js";
import { HelpfulCard, LiftCard } from "./effect.js";
import { Evaluations } from "./evaluations.js";
import { configure, Settings } from "./settings.js";
import { Tools } from "./tools.js";

const TABS = [["overview", "Overview"], ["settings", "Policy and settings"], ["tests", "Tests"]];

export function AgentPage({ id }) {
  const [{ tab = "overview", scope }, setQuery] = useQuery();
  const agent = useResource(steps`agents/${id}`, { scope }, { live: 2000, keep: true });
  const composition = useResource("training/composition", { agentId: id, scope }, { live: 4000, keep: true });
  const scopes = composition.data?.scopes ?? [];
  const content = (data) => html`
    <div class="tab-bar">
      <${Tabs} label="Agent" name="tab" value=${tab} options=${TABS} />
      <div class="row">
        <${Switch} label="Self-learning" checked=${data.selfLearningEnabled} onChange=${(isOn) => switchTo(id, isOn)} />
        ${tab !== "settings" && (scope || scopes.length > 0) && html`
          <${Select} label="Scope" value=${scope} options=${[["", "All scopes"], ...scopes.map((name) => [name, name])]}
            onChange=${(name) => setQuery({ scope: name })} />`}
        ${tab === "overview" && html`<${SpanTabs} />`}
      </div>
    </div>
    ${tab === "settings"
      ? html`<${Settings} agent=${data} />`
      : tab === "tests"
        ? html`<${Evaluations} agentId=${id} scope=${scope} />`
        : html`<${Overview} agent=${data} scope=${scope} composition=${composition} />`}`;
  return html`
    <${Page} title=${agent.data?.name || id} parent=${["/agents", "Agents"]} about=${agent.data?.description}
      badge=${agent.data && html`<${AgentStatus} agent=${agent.data} />`}
      actions=${agent.data && html`<${Tools} agentId=${id} scope=${scope} />`}>
      <${Loaded} from=${agent} rows=${12}>${content}<//>
    <//>`;
}

const switchTo = (agentId, isOn) =>
  configure(agentId, { selfLearningEnabled: isOn }).then(() => toast(`Self-learning is ${isOn
    ? "on"
    : "off"}.`), toastError);

function Overview({ agent, scope, composition }) {
  const { agentId, guard } = agent;
  const activity = useActivity(agentId);
  const resume = guard.status === "halted" && html`
    <${Button} changes onClick=${() => switchTo(agentId, true)}>Resume learning<//>`;
  const hindrances = agent.blockedBy.map(({ reason, detail }) =>
    reason === "paused" && guard.status !== "watching"
      ? { cause: "guard", detail, actions: resume }
      : { cause: reason, detail },
  );
  const explain = html`
    <${Form} onSubmit=${({ taskId }) => taskId && go(storyOfTask({ agentId, taskId, scope }))}>
      <input name="taskId" aria-label="Explain a task by its id" placeholder="Explain a task by its id" />
    <//>`;
  return html`
    <${Hindrances} list=${hindrances} agentId=${agentId} />
    <${Tiles} ...${agent} scope=${scope} />
    ${scope && html`
      <p class="hint">Tasks, rates, lift, the charts over time and the funnel are counted over all scopes.</p>`}
    <div class="halves"><${SuccessCard} activity=${activity} /><${LiftCard} lift=${agent.lift} /></div>
    <div class="halves">
      <div class="stack"><${SourcesCard} composition=${composition} /><${LearningCard} activity=${activity} /></div>
      <${CapsCard} composition=${composition} />
    </div>
    <div class="halves">
      <${HelpfulCard} agentId=${agentId} scope=${scope} end="most" />
      <${HelpfulCard} agentId=${agentId} scope=${scope} end="least" />
    </div>
    <div class="with-aside">
      <${FunnelCard} agentId=${agentId} actions=${explain} /><${FeedCard} agentId=${agentId} scope=${scope} />
    </div>`;
}

function Tiles({ agentId, scope, corpus, tasks, successRate, rate, policy }) {
  const places = (label, taken, most) => html`
    <${Tile} label=${label} value=${count(taken)} of=${short(most)}>
      <${Meter} label=${label} value=${taken} max=${most} />
    <//>`;
  return html`
    <div class="tiles">
      <${Tile} label="Items served" value=${count(corpus.active)} href=${address("/corpus", { agentId, scope })}>
        ${count(corpus.selfLearned)} self-learned
      <//>
      <${Tile} label="In review" value=${count(corpus.review)} href=${address("/review", { agentId, scope })}>
        ${count(corpus.candidates)} more in the pool
      <//>
      <${Tile} label="Success rate" value=${percent(successRate)}>${plural(tasks, "task")} so far<//>
      ${places("Places this hour", rate.hour, policy.perHour)}
      ${places("Places today", rate.day, policy.perDay)}
    </div>`;
}
