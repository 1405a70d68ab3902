// The story of an item or a task, and what a person can do about it.

import { write } from "../core/api.js";
import { count, dollars, moment, percent, plural, score, words } from "../core/format.js";
import { html } from "../core/html.js";
import { useResource } from "../core/resource.js";
import { steps, useQuery } from "../core/router.js";
import { Button } from "./controls.js";
import { ask, Dialog } from "./dialog.js";
import { Icon } from "./icons.js";
import { ItemBody, Similarity, SOURCES, Status, storyOf } from "./item.js";
import { AgentLink, Badge, Facts, Section, Time } from "./layout.js";
import { review } from "./reviewer.js";
import { Loaded } from "./states.js";
import { Inline } from "./text.js";
import { toast, toastError } from "./toasts.js";

const CHECKS = {
  passed: ["good", "check"],
  failed: ["bad", "cross"],
  waiting: ["warn", "clock"],
  "not reached": ["", "dash"],
};
const LIVE = ["active", "review", "candidate"];

export const storyPath = (itemId) => steps`training/examples/${itemId}/story`;

/** Opens over any page whose query names a story. */
export function StoryDrawer() {
  const [{ story: id, storyAgent, storyScope }, setQuery] = useQuery();
  const path = id && (storyAgent ? steps`agents/${storyAgent}/tasks/${id}/story` : storyPath(id));
  const story = useResource(path, { scope: storyScope });
  const close = () => setQuery({ story: null, storyAgent: null, storyScope: null });
  return id && html`
    <${Dialog} title="Story" kind="drawer" onClose=${close}>
      <${Loaded} from=${story} rows=${8}>${(data) => html`<${Story} story=${data} onErased=${close} hasLink />`}<//>
    <//>`;
}

export function Story({ story, onErased, hasLink }) {
  const { item, fate, neighbour } = story;
  return html`
    <div class="stack loose">
      <div class="stack tight">
        <div class="row spread">
          <${Status} status=${fate.status} suspect=${item?.suspect} />
          ${item && html`<${Actions} item=${item} onErased=${onErased} hasLink=${hasLink} />`}
        </div>
        <p><${Inline} text=${fate.detail} /></p>
      </div>
      ${item && html`<${ItemBody} item=${item} />`}
      <${Facts} rows=${factsOf(story)} />
      ${story.checks.length > 0 && html`
        <${Section} title="Checks">
          <div class="row">
            ${story.checks.map(({ name, result }) => html`
              <${Badge} tone=${CHECKS[result][0]} title=${result}>
                <${Icon} name=${CHECKS[result][1]} />${words(name)}<span class="unseen">: ${result}</span>
              <//>`)}
          </div>
        <//>`}
      ${story.verdicts.length > 0 && html`
        <${Section} title="Verdicts">
          ${story.verdicts.map((each) => html`
            <p>
              <strong>${score(each.score)}</strong> <span class="muted">from ${each.model}.</span> ${each.reason}
            </p>`)}
        <//>`}
      ${neighbour && html`
        <${Section} title="Closest example when it came">
          <div class="row unbroken">
            <${Similarity} of=${neighbour.similarity} />
            <a class="clip" href=${storyOf(neighbour.itemId)}>${neighbour.prompt ?? neighbour.itemId}</a>
          </div>
        <//>`}
      <${Timeline} title="History"
        rows=${story.history.map(({ time, detail }) => [time, html`<${Inline} text=${detail} />`])} />
      <${Timeline} title="Latest tasks that got it" rows=${story.servedTo.map(({ time, taskId, success }) => [
        time,
        html`<span class="row"><code>${taskId}</code><${Outcome} success=${success} /></span>`,
      ])} />
    </div>`;
}

const Outcome = ({ success }) =>
  success != null && html`<${Badge} tone=${success ? "good" : "bad"}>${success ? "Succeeded" : "Failed"}<//>`;

const Timeline = ({ title, rows }) => rows.length > 0 && html`
  <${Section} title=${title}>
    <ol class="timeline">${rows.map(([time, what]) => html`<li><span>${what}</span><${Time} at=${time} /></li>`)}</ol>
  <//>`;

function factsOf({ item, agentId, taskId, success, costUsd, holdout, contextItemIds }) {
  const { served = 0, successes = 0, failures = 0 } = item?.usage ?? {};
  const outcome = success ?? item?.success;
  const links = (ids) => ids?.length > 0 && html`
    <span class="row">${ids.map((id) => html`<a href=${storyOf(id)}><code>${id.slice(0, 6)}</code></a>`)}</span>`;
  return [
    ["Agent", html`<${AgentLink} id=${agentId} />`],
    ["Source", item && SOURCES[item.source]],
    ["Scope", item?.scope],
    ["Topic", item?.topic],
    ["Tags", item?.tags.join(", ")],
    ["Task", taskId],
    ["Drawn from", item?.taskIds.length > 0 && plural(item.taskIds.length, "task")],
    ["Outcome", outcome != null && html`<${Outcome} success=${outcome} />`],
    ["Score", item?.score != null && score(item.score)],
    ["Served to", item && plural(served, "task")],
    [
      "Their success",
      successes + failures > 0 && `${percent(successes / (successes + failures))} of ${count(successes + failures)}`,
    ],
    ["Its task got", holdout ? "Nothing self-learned: it was held out" : links(contextItemIds)],
    ["Conflicts with", links(item?.conflictsWith)],
    ["Cost", costUsd > 0 && dollars(costUsd)],
    ["Came", item && moment(item.createdAt)],
  ];
}

function Actions({ item, onErased, hasLink }) {
  const isServed = item.status === "active";
  const decide = (decision, said) => review(item.id, decision).then(() => toast(said));
  const verb = isServed ? "Retire" : "Reject";
  const retire = () =>
    ask({
      title: `${verb} this item?`,
      about: "It will not be served, and its repeats will be refused. You can undo this.",
      verb,
      isDangerous: true,
      action: () => decide("reject", isServed ? "Retired." : "Rejected."),
    });
  const erase = () =>
    ask({
      title: "Erase this item?",
      about: "Its text is deleted everywhere in Vitto, with what was drawn from it. This can't be undone.",
      verb: "Erase",
      isDangerous: true,
      action: async () => {
        const { erased } = await write("training/erase", { itemId: item.id });
        toast(`Erased ${plural(erased, "item")}.`);
        onErased();
      },
    });
  const isLive = LIVE.includes(item.status);
  return html`
    <div class="row">
      ${hasLink && html`<${Button} kind="ghost" href=${steps`/items/${item.id}`}>Open as a page<//>`}
      ${item.review?.canUndo && html`
        <${Button} changes icon="undo" onClick=${() => decide("undo", "Undone.").catch(toastError)}>Undo<//>`}
      ${isLive && !isServed && html`
        <${Button} changes icon="check" onClick=${() => decide("approve", "Approved.").catch(toastError)}>Approve<//>`}
      ${isLive && html`<${Button} changes icon="cross" onClick=${retire}>${verb}<//>`}
      <${Button} changes kind="risky" icon="trash" onClick=${erase}>Erase<//>
    </div>`;
}
