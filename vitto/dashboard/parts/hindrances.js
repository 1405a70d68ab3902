// What holds learning back, and what to do about it.

import { plural } from "../core/format.js";
import { html, useState } from "../core/html.js";
import { address } from "../core/router.js";
import { Button } from "./controls.js";
import { AgentLink, Notice } from "./layout.js";
import { Inline } from "./text.js";

const SHOWN = 3;
const NAMED_AGENTS = 3;

// The gravest first: `[tone, title, what to do, [address, text] of a link]`.
const CAUSES = {
  outage: ["bad", "A model's provider is down", "Check its key and its server. Vitto keeps trying, and loses no candidate."],
  guard: ["bad", "The regression guard has paused learning", "", [address("/review", { tab: "quarantine" }), "See the quarantine"]],
  plugin: ["bad", "A plugin is paused", "Mend it, and send its letters again.", ["/dead-letters", "See its letters"]],
  "budget-spent": ["warn", "Today's budget is spent", "Raise it, or wait."],
  "judge-failed": ["warn", "The judge's replies are unusable", "The log has the cause. Try another model in `VITTO_JUDGE_MODELS`."],
  disabled: ["warn", "Self-learning is off", "Switch it on to learn from new tasks."],
  "review-full": ["warn", "A review queue is full", "Each decision makes room.", ["/review", "Review"]],
  cap: ["warn", "Self-learned examples are at their cap", "Approve or teach examples, or raise `maxSelfLearnedShare`.", ["/review", "Review"]],
  "topic-cap": ["warn", "A topic is at its cap", "Teach examples on other topics, or raise `maxTopicShare`."],
  "no-model": ["info", "No model judges the examples", ""],
  budget: ["info", "Candidates wait for budget", "They go on at midnight UTC."],
  paused: ["info", "Candidates wait for learning to resume", ""],
  rate: ["info", "Candidates wait for a place", "Train the agent to take them now, or raise `perHour` and `perDay`."],
  "no-verdict": ["info", "Candidates wait for a verdict", "Report their outcomes, or set a model."],
};
const ORDER = Object.keys(CAUSES);

function Hindrance({ cause, detail, count, agentIds = [], actions, isAdvised }) {
  const [tone, title, advice, link] = CAUSES[cause];
  const what = count ? `This holds back ${plural(count, "candidate")}.` : detail;
  return html`
    <${Notice} tone=${tone} title=${title} icon=${cause === "guard" ? "shield" : null}
      actions=${html`${actions}${link && html`<${Button} href=${link[0]}>${link[1]}<//>`}`}>
      <${Inline} text=${isAdvised ? detail : `${what} ${advice}`} />
      ${agentIds.length > 0 && html` <span class="agent-list">${count ? "Hit hardest:" : "See"}${agentIds.slice(0, NAMED_AGENTS).map((id) => html`<${AgentLink} id=${id} />`)}</span>`}
    <//>`;
}

/** `isAdvised`: each detail says what to do already. */
export function Hindrances({ list, isAdvised }) {
  const [isWhole, setWhole] = useState(false);
  const ordered = list.toSorted((one, other) => ORDER.indexOf(one.cause) - ORDER.indexOf(other.cause));
  // What has stopped learning is never folded away.
  const shown = isWhole ? ordered : ordered.filter(({ cause }, index) => index < SHOWN || CAUSES[cause][0] !== "info" || cause === "no-model");
  return list.length > 0 && html`
    <section class="hindrances" aria-label="What holds learning back">
      ${shown.map((each) => html`<${Hindrance} ...${each} isAdvised=${isAdvised} />`)}
      ${shown.length < list.length && html`
        <button type="button" class="more" onClick=${() => setWhole(true)}>Show ${list.length - shown.length} more</button>`}
    </section>`;
}
