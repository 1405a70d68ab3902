// All that a reviewer needs to decide one item, or one conflict.

import { Parts } from "../../charts/meters.js";
import { score, words } from "../../core/format.js";
import { html, useLayoutEffect, useRef } from "../../core/html.js";
import { useAction, useResource } from "../../core/resource.js";
import { steps } from "../../core/router.js";
import { Button, Form } from "../../parts/controls.js";
import { ItemBody, Similarity, SOURCES, storyOf } from "../../parts/item.js";
import { AgentLink, Badge, Notice, Section, Time } from "../../parts/layout.js";
import { ActionError, Loaded } from "../../parts/states.js";
import { storyPath } from "../../parts/story.js";
import { Inline } from "../../parts/text.js";
import { approveEdited } from "./decisions.js";

const Heading = ({ item, children }) => html`
  <header class="row spread">
    <div class="row">
      <strong><${AgentLink} id=${item.agentId} /></strong>
      <${Badge}>${SOURCES[item.source]}<//>
      ${item.scope && html`<${Badge} tone="info" title="Scope">${item.scope}<//>`}
      <a href=${storyOf(item.id)}>Story</a>
    </div>
    <div class="row">${children}</div>
  </header>`;

export function Detail({ item, actions, isEditing, onEdited }) {
  const story = useResource(storyPath(item.id));
  const save = useAction(({ output }) => approveEdited(item.id, output ?? " ").then(onEdited));
  const editor = useRef();
  useLayoutEffect(() => editor.current?.focus(), [isEditing]);
  const field = html`
    <textarea ref=${editor} class="mono" name="output" aria-label="Edited text" rows="10" required spellcheck=${false}
      defaultValue=${item.output ?? item.content} onKeyDown=${(event) => event.key === "Escape" && onEdited()} />`;
  return html`
    <${Form} class="detail" aria-label="In hand" onSubmit=${save.run}>
      <${Heading} item=${item}>
        ${isEditing
          ? html`
            <${Button} key="cancel" keys="Esc" onClick=${onEdited}>Cancel<//>
            <${Button} key="save" type="submit" kind="primary" icon="check" keys="Ctrl ↵" isBusy=${save.isBusy}>
              Save and approve
            <//>`
          : actions}
      <//>
      <div key=${item.id} class="detail-body stack loose">
        <${ActionError} of=${save} />
        <p class="why-here">${story.data && html`<${Inline} text=${story.data.fate.detail} />`}</p>
        <${ItemBody} item=${item} editor=${isEditing && field} />
        ${item.kind === "example" && html`<${Verdict} item=${item} />`}
        <${Nearest} item=${item} />
      </div>
    <//>`;
}

function Verdict({ item }) {
  const rules = useResource("rules");
  const policy = useResource(steps`agents/${item.agentId}`).data?.policy;
  const { verdict } = item;
  const grounds = verdict ? `From ${verdict.model}` : item.score == null ? "No score" : "As reported with the task";
  return html`
    <div class="panes bare">
      <${Section} title="Verdict">
        <div class="row spread">
          <span class="tile-value">${score(item.score)}<small> / 10</small></span><span class="muted">${grounds}</span>
        </div>
        ${policy && item.score != null && html`<${Scale} value=${item.score} ...${policy} />`}
        ${verdict?.reason
          ? html`<blockquote>${verdict.reason}</blockquote>`
          : html`<p class="hint">No judge has given a reason.</p>`}
      <//>
      <${Section} title="Rubric">
        <${Loaded} from=${rules}>${({ rubric }) => html`
          <dl class="rubric">
            ${rubric.map(({ name, question }) => html`<div><dt>${words(name)}</dt><dd>${question}</dd></div>`)}
          </dl>`}
        <//>
      <//>
    </div>`;
}

function Scale({ value, reviewScore, acceptScore }) {
  const [review, accept] = [Math.min(reviewScore, acceptScore, 10), Math.min(acceptScore, 10)];
  return html`
    <div class="scale">
      <${Parts} whole=${10} parts=${[[review, "faint"], [accept - review, "warn"], [10 - accept, "second"]]} />
      <span class="interval-point" style=${{ left: `${10 * value}%` }} />
    </div>
    <p class="hint">Review from ${reviewScore}, served from ${acceptScore}.</p>`;
}

function Nearest({ item }) {
  const neighbours = useResource(steps`training/examples/${item.id}/neighbours`, { limit: 1 });
  const nearest = neighbours.data?.items[0];
  const aside = nearest && html`
    <span class="row"><${Similarity} of=${nearest.similarity} /><a href=${storyOf(nearest.item.id)}>Story</a></span>`;
  return html`
    <${Section} title="Nearest item that is served" aside=${aside}>
      <${Loaded} from=${neighbours} rows=${3}>${() =>
        nearest
          ? html`<${ItemBody} item=${nearest.item} />`
          : html`<p class="muted">Nothing like it is served yet.</p>`}
      <//>
    <//>`;
}

export function Conflict({ newer, older, actions }) {
  const side = (title, item) => html`
    <${Section} title=${title}
      aside=${html`<span class="row"><${Time} at=${item.createdAt} /><a href=${storyOf(item.id)}>Story</a></span>`}>
      <${ItemBody} item=${item} />
    <//>`;
  return html`
    <section class="detail" aria-label="In hand">
      <${Heading} item=${newer}>${actions}<//>
      <div class="detail-body stack loose">
        <${Notice} tone="warn">
          These two are much alike, and may disagree. Both are served, the newer first, until you decide.
        <//>
        <div class="panes bare">${side("Newer", newer)}${side("Older", older)}</div>
      </div>
    </section>`;
}
