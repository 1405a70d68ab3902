// The whole installation at a glance.

import { LearningCard, SpanTabs, SuccessCard, total, useActivity } from "../charts/activity.js";
import { FunnelCard } from "../charts/funnel.js";
import { Meter } from "../charts/meters.js";
import { count, dollars, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useResource } from "../core/resource.js";
import { AgentTable, ordered } from "../parts/agent-table.js";
import { Button } from "../parts/controls.js";
import { FeedCard } from "../parts/feed.js";
import { FirstEvent } from "../parts/first-event.js";
import { Hindrances } from "../parts/hindrances.js";
import { Card, Page, Tile } from "../parts/layout.js";
import { Failure, Loaded } from "../parts/states.js";

const SHOWN_AGENTS = 8;
const BACKGROUND_SHARE = 0.8; // of the budget, at which learning stops

export function OverviewPage() {
  const stats = useResource("stats", {}, { live: 2000 });
  const hindrances = useResource("hindrances", {}, { live: 2000 });
  const isNew = stats.data?.agents === 0;
  const hasFailed = stats.error && !stats.data;
  return html`
    <${Page} title="Overview" about="What your agents are learning, and what it costs"
      actions=${!isNew && html`<${SpanTabs} />`}>
      <${Hindrances} list=${hindrances.data?.items ?? []} />
      ${hasFailed && html`<${Failure} error=${stats.error} retry=${stats.reload} />`}
      ${isNew ? html`<${FirstEvent} />` : !hasFailed && html`<${Figures} stats=${stats} />`}
    <//>`;
}

function Figures({ stats }) {
  const activity = useActivity();
  const agents = useResource("agents", {}, { all: true, live: 8000 });
  return html`
    <${Loaded} from=${stats} rows=${3}>${(data) => html`<${Tiles} ...${data} activity=${activity.data} />`}<//>
    <div class="halves"><${LearningCard} activity=${activity} /><${SuccessCard} activity=${activity} /></div>
    <div class="with-aside"><${FunnelCard} /><${FeedCard} /></div>
    <${Card} title="Agents" about="The busiest first" flush actions=${html`<${Button} href="/agents">All agents<//>`}>
      <${Loaded} from=${agents}>
        ${(all) => html`<${AgentTable} agents=${ordered(all, "-tasks").slice(0, SHOWN_AGENTS)} />`}
      <//>
    <//>`;
}

function Tiles({ agents, corpus, events, spentTodayUsd, dailyBudgetUsd, lag, pendingJobs, activity }) {
  return html`
    <div class="tiles">
      <${Tile} label="Items served" value=${count(corpus.active)} href="/corpus">To ${plural(agents, "agent")}<//>
      <${Tile} label="Self-learned" value=${count(activity && total(activity, "selfLearned"))}>
        ${activity && `From ${plural(total(activity, "tasks"), "task")} in this span`}
      <//>
      <${Tile} label="In review" value=${count(corpus.review)} href="/review">
        ${count(corpus.candidates)} more in the pool
      <//>
      <${Tile} label="Spent today" value=${dollars(spentTodayUsd)} of=${dollars(dailyBudgetUsd)}>
        <${Meter} label="Today's spend against the budget" value=${spentTodayUsd} max=${dailyBudgetUsd}
          limit=${BACKGROUND_SHARE * dailyBudgetUsd} />
      <//>
      <${Tile} label="Lag" value=${count(lag)}>
        ${lag || pendingJobs
          ? `${plural(pendingJobs, "job")} to run`
          : `All ${plural(events.received, "event")} are in`}
      <//>
    </div>`;
}
