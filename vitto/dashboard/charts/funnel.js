// The way from events to served examples, with each reason for getting no further.

import { count, percent, sum, words } from "../core/format.js";
import { classes, html } from "../core/html.js";
import { useResource } from "../core/resource.js";
import { Icon } from "../parts/icons.js";
import { Card } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { Inline } from "../parts/text.js";
import { Legend, Parts } from "./meters.js";

// Each row counts the tasks that got past a stage.
const PASSED = {
  filters: "Usable",
  pool: "Chosen",
  checks: "New",
  verdict: "Good enough",
  review: "Accepted",
  upkeep: "Served now",
};
const UNNAMED = { pool: "On its way", review: "In review" };

function Row({ name, value, whole, exits = [], note }) {
  const amount = (waits) => sum(exits, (exit) => (exit.waits === waits ? exit.count : 0));
  const line = html`
    <span class="funnel-name">${name}</span>
    <${Parts} whole=${whole} parts=${[[value, "first"], [amount(true), "warn"], [amount(false), "faint"]]} />
    <span class="funnel-count">${count(value)}</span>
    <span class="funnel-exits">
      ${note}
      ${exits.map((exit) => html`
        <span class=${classes("badge", exit.waits && "warn")}>${exit.name}<b>${count(exit.count)}</b></span>`)}
    </span>`;
  if (!exits.length) return html`<li><div class="funnel-row">${line}</div></li>`;
  return html`
    <li>
      <details>
        <summary class="funnel-row">${line}<${Icon} name="right" /></summary>
        <dl>
          ${exits.map((exit) => html`<div><dt>${exit.name}</dt><dd><${Inline} text=${exit.detail} /></dd></div>`)}
        </dl>
      </details>
    </li>`;
}

function Funnel({ events, tasks, stages, served }) {
  const whole = Math.max(events, tasks);
  return html`
    <ol class="funnel">
      <${Row} name="Events" value=${events} whole=${whole} note="With outcomes, decisions and skills" />
      <${Row} name="Tasks" value=${tasks} whole=${whole}
        note=${tasks > 0 && `${percent(served / tasks, 1)} of them are served`} />
      ${stages.map(({ name, exits }, index) => html`
        <${Row} key=${name} name=${PASSED[name]} value=${stages[index + 1]?.entered ?? served} whole=${whole}
          exits=${exits.map((exit) => ({ ...exit, name: exit.reason ? words(exit.reason) : UNNAMED[name] }))} />`)}
    </ol>
    <${Legend} entries=${[["Passed", "first"], ["Waiting", "warn"], ["Left", "faint"]]} />`;
}

export function FunnelCard({ agentId, actions }) {
  const funnel = useResource("funnel", { agentId }, { live: 4000 });
  return html`
    <${Card} title="From events to examples" about="Every task so far, by where it stands now" actions=${actions}>
      <${Loaded} from=${funnel} rows=${9}>${(data) =>
        data.events
          ? html`<${Funnel} ...${data} />`
          : html`<${Empty} title="No events yet">Each task will show here, with its fate.<//>`}
      <//>
    <//>`;
}
