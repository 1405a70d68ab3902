// An agent's corpus by source, and by topic against the caps.

import { Legend, Meter, Parts } from "../../charts/meters.js";
import { count, plural, sum } from "../../core/format.js";
import { html, useState } from "../../core/html.js";
import { Select } from "../../parts/controls.js";
import { SOURCES } from "../../parts/item.js";
import { Card, Section } from "../../parts/layout.js";
import { Empty, Loaded } from "../../parts/states.js";

const COLOURS = ["first", "second", "fourth", "fifth", "third", "faint", "warn"]; // in the order of `SOURCES`

export const SourcesCard = ({ composition }) => html`
  <${Card} title="Corpus by source" about="Its own items that are served">
    <${Loaded} from=${composition} rows=${2}>${({ sources }) => {
      const amount = (source) => sum(sources, (each) => (each.source === source ? each.count : 0));
      const entries = Object.entries(SOURCES)
        .map(([source, name], index) => [name, COLOURS[index], amount(source)])
        .filter(([, , number]) => number);
      if (!entries.length) return html`
        <${Empty} title="Nothing is served yet">Teach it, or report tasks that went well.<//>`;
      return html`
        <${Parts} whole=${sum(sources, (each) => each.count)}
          parts=${entries.map(([, colour, number]) => [number, colour])} />
        <${Legend} entries=${entries} />`;
    }}<//>
  <//>`;

/** Each scope has caps of its own. It shows the largest until another is picked. */
export function CapsCard({ composition }) {
  const [picked, pick] = useState();
  const all = composition.data?.caps ?? [];
  const caps = all.find(({ scope }) => (scope ?? "") === picked) ?? all[0];
  const options = all.map(({ scope }) => [scope ?? "", scope ?? "No scope"]);
  return html`
    <${Card} title="Caps"
      about=${caps && `Of ${plural(caps.examples, "example")}${caps.scope ? ` in ${caps.scope}` : ""}`}
      actions=${all.length > 1 && html`
        <${Select} label="Caps of" value=${caps.scope ?? ""} options=${options} onChange=${pick} />`}>
      <${Loaded} from=${composition} rows=${8}>${() =>
        caps ? html`<${Caps} ...${caps} />` : html`<${Empty} title="No examples yet">The caps bind only examples.<//>`}
      <//>
    <//>`;
}

function Caps({ examples, selfLearned, selfLearnedLimit, topicLimit, topicCount, topics }) {
  const widest = Math.max(topicLimit ?? 0, topics[0]?.count ?? 0);
  const rest = topicCount - topics.length;
  return html`
    <${Section} title="By source"
      aside=${selfLearnedLimit == null && html`<span class="hint">This cap is lifted</span>`}>
      <${Cap} name="Self-learned" value=${selfLearned} limit=${selfLearnedLimit}
        max=${Math.max(examples, selfLearnedLimit ?? 0)} />
    <//>
    <${Section} title="By topic" aside=${topicLimit == null && html`<span class="hint">This cap is lifted</span>`}>
      ${topics.map(({ topic, sample, count: value }) => html`
        <${Cap} key=${topic} name=${sample ? `Like “${sample}”` : topic} value=${value} limit=${topicLimit}
          max=${widest} />`)}
      ${rest > 0 && html`<p class="hint">And ${plural(rest, "smaller topic")}.</p>`}
    <//>`;
}

const Cap = ({ name, value, limit, max }) => html`
  <div class="cap">
    <span class="clip" title=${name}>${name}</span>
    <${Meter} label=${name} value=${value} limit=${limit} max=${max} />
    <span class="number">${count(value)}${limit != null && html`<span class="muted"> / ${count(limit)}</span>`}</span>
  </div>`;
