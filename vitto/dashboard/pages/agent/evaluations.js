// The tests that an agent has been given.

import { count } from "../../core/format.js";
import { html } from "../../core/html.js";
import { useResource } from "../../core/resource.js";
import { useQuery } from "../../core/router.js";
import { Score } from "../../parts/item.js";
import { Badge, Card, Notice, Time } from "../../parts/layout.js";
import { Empty, Loaded } from "../../parts/states.js";
import { Pager } from "../../parts/table.js";
import { Pane, Text } from "../../parts/text.js";

export const Evaluation = ({ quality, reason, prompt, output, compilable, errors, duration, createdAt }) => html`
  <div class="row">
    <${Score} of=${quality} />
    ${compilable != null && html`
      <${Badge} tone=${compilable ? "good" : "bad"}>${compilable ? "The code parses" : "The code doesn't parse"}<//>`}
    <span class="muted">${count(duration)} ms</span>
    <${Time} at=${createdAt} />
  </div>
  ${reason && html`<p>${reason}</p>`}
  ${errors.map((error) => html`<${Notice} tone="warn">${error}<//>`)}
  <div class="panes">
    <${Pane} label="Prompt"><${Text} text=${prompt} /><//><${Pane} label="Output"><${Text} text=${output} /><//>
  </div>`;

export function Evaluations({ agentId, scope }) {
  const [{ cursor }] = useQuery();
  const list = useResource("training/evaluations", { agentId, scope, cursor, limit: 20 }, { live: 4000 });
  return html`
    <${Card} flush>
      <${Loaded} from=${list}>${(page) =>
        page.total
          ? html`
            <ol class="evaluations">
              ${page.items.map((each) => html`<li class="stack tight"><${Evaluation} ...${each} /></li>`)}
            </ol>
            <${Pager} page=${page} />`
          : html`
            <${Empty} icon="test" title="No tests yet">
              Test gives the agent a task, and has a model score its output. It is never learned from.
            <//>`}
      <//>
    <//>`;
}
