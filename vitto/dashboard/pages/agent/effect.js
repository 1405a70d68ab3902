// What serving does for an agent: its lift, and the items that go with success or with failure.

import { count, percent, points } from "../../core/format.js";
import { classes, html } from "../../core/html.js";
import { useResource } from "../../core/resource.js";
import { liftTone } from "../../parts/agent-table.js";
import { ItemLine } from "../../parts/item.js";
import { Badge, Card, Facts } from "../../parts/layout.js";
import { Empty, Loaded } from "../../parts/states.js";

const FINDINGS = { up: ["good", "It helps"], down: ["bad", "It harms"], muted: ["", "Not yet told from none"] };

export function LiftCard({ lift }) {
  const side = ({ successRate, outcomes }) => (outcomes
    ? `${percent(successRate, 1)} of ${count(outcomes)}`
    : "No outcomes");
  return html`
    <${Card} title="Lift" about="What self-learned items add, against the tasks held out from them" kind="lift">
      ${lift.estimate == null
        ? html`<${Empty} title="No estimate yet">${lift.detail}<//>`
        : html`<${Interval} ...${lift} />`}
      <${Facts} rows=${[
        ["Success with them", side(lift.served)],
        ["Success without", side(lift.holdout)],
        ["Outcomes still needed", lift.outcomesNeeded > 0 && `About ${count(lift.outcomesNeeded)}`],
      ]} />
    <//>`;
}

function Interval({ estimate, low, high }) {
  const reach = Math.ceil(10 * Math.max(-low, high, 0.05)) / 10;
  const at = (value) => `${50 + (50 * value) / reach}%`;
  const tone = liftTone({ low, high });
  return html`
    <div>
      <div class="row">
        <span class="tile-value">${points(estimate)}<small> points</small></span>
        <${Badge} tone=${FINDINGS[tone][0]}>${FINDINGS[tone][1]}<//>
      </div>
      <p class="muted">95% interval: ${points(low)} to ${points(high)}. It holds however often you look.</p>
    </div>
    <div class=${classes("interval", tone)} aria-hidden="true">
      <span class="interval-span" style=${{ left: at(low), right: at(-high) }} />
      <span class="interval-point" style=${{ left: at(estimate) }} />
      <div class="interval-scale"><span>${points(-reach)}</span><span>0</span><span>${points(reach)}</span></div>
    </div>`;
}

export function HelpfulCard({ agentId, scope, end }) {
  const ranking = useResource("training/helpfulness", { agentId, scope, end, limit: 5 }, { live: 8000 });
  const isMost = end === "most";
  return html`
    <${Card} title=${isMost ? "Most helpful" : "Least helpful"} flush
      about=${`Tasks that got these succeeded ${isMost ? "more" : "less"} often than its others`}>
      <${Loaded} from=${ranking}>${({ items }) =>
        items.length
          ? html`
            <ol class="lines">
              ${items.map(({ item, outcomes, successRate, difference }) => html`
                <li key=${item.id}>
                  <${ItemLine} item=${item} />
                  <span class="item-line number">
                    <span class=${isMost ? "up" : "down"}>${points(difference)}</span>
                    <span class="muted">${percent(successRate)} of ${count(outcomes)}</span>
                  </span>
                </li>`)}
            </ol>`
          : html`
            <${Empty} title="None stands out yet">
              An item needs five outcomes, of tasks that asked for context with a <code>taskId</code>.
            <//>`}
      <//>
    <//>`;
}
