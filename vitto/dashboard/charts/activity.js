// Learning and success over the span of time that the query names.

import { percent, sum } from "../core/format.js";
import { html } from "../core/html.js";
import { useResource } from "../core/resource.js";
import { useQuery } from "../core/router.js";
import { Tabs } from "../parts/controls.js";
import { Card } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { Legend } from "./meters.js";
import { Bars, SuccessLine, successRate } from "./plot.js";

const SPANS = { "24h": ["hour", 24], "14d": ["day", 14], "30d": ["day", 30], "90d": ["day", 90] };
const SERIES = [
  ["selfLearned", "Self-learned", "first"],
  ["taught", "From people", "second"],
  ["statements", "Skills, patterns, decisions", "third"],
];

function useSpan() {
  const [{ span }] = useQuery();
  return Object.hasOwn(SPANS, span) ? span : "14d";
}

export function useActivity(agentId) {
  const [step, count] = SPANS[useSpan()];
  return useResource("activity", { agentId, step, count }, { live: 4000, keep: true });
}

export const total = (activity, field) => sum(activity.periods, (each) => each[field]);

export const SpanTabs = () => html`
  <${Tabs} kind="segments" label="Span of time" name="span" value=${useSpan()}
    options=${Object.keys(SPANS).map((span) => [span, span])} />`;

export const LearningCard = ({ activity }) => html`
  <${Card} title="Learning over time" about="Items that came to be served">
    <${Loaded} from=${activity} rows=${7}>${(data) =>
      SERIES.some(([field]) => total(data, field))
        ? html`
          <${Bars} label="Items that came to be served" activity=${data} series=${SERIES} />
          <${Legend} entries=${SERIES.map(([field, name, colour]) => [name, colour, total(data, field)])} />`
        : html`<${Empty} title="Nothing was learned in this span">A longer one may show more.<//>`}
    <//>
  <//>`;

export function SuccessCard({ activity }) {
  const [successes, failures] = ["successes", "failures"].map((field) => activity.data && total(activity.data, field));
  const rate = successRate({ successes, failures });
  return html`
    <${Card} title="Success rate" about="Of the tasks with a reported outcome"
      actions=${rate != null && html`<span class="headline">${percent(rate, 1)}</span>`}>
      <${Loaded} from=${activity} rows=${7}>${(data) =>
        rate != null
          ? html`
            <${SuccessLine} activity=${data} />
            <${Legend} entries=${[["Outcomes", "first", successes + failures]]} />`
          : html`
            <${Empty} title="No outcomes in this span">Report <code>outcome.success</code> with a task, or later.<//>`}
      <//>
    <//>`;
}
