// What holds learning back, and what to do about it.

import { plural } from "../core/format.js";
import { html, useState } from "../core/html.js";
import { address } from "../core/router.js";
import { Button } from "./controls.js";
import { AgentLink, Notice } from "./layout.js";
import { Inline } from "./text.js";

const SHOWN = 3;
const NAMED_AGENTS = 3;
const TO_REVIEW = { text: "Review", path: "/review" };

// The gravest first. One that `passes` by itself may be folded away.
const CAUSES = {
  outage: {
    tone: "bad",
    title: "A model's provider is down",
    advice: "Check its key and its server. Vitto keeps trying, and loses no candidate.",
  },
  guard: {
    tone: "bad",
    icon: "shield",
    title: "The regression guard has paused learning",
    link: { text: "See the quarantine", path: "/review", tab: "quarantine" },
  },
  plugin: {
    tone: "bad",
    title: "A plugin is paused",
    advice: "Mend it, and send its letters again.",
    link: { text: "See its letters", path: "/dead-letters" },
  },
  "budget-spent": { tone: "warn", title: "Today's budget is spent", advice: "Raise it, or wait." },
  "judge-failed": {
    tone: "warn",
    title: "The judge's replies are unusable",
    advice: "The log has the cause. Try another model in `VITTO_JUDGE_MODELS`.",
  },
  disabled: { tone: "warn", title: "Self-learning is off", advice: "Switch it on to learn from new tasks." },
  "review-full": { tone: "warn", title: "A review queue is full", advice: "Decisions make room.", link: TO_REVIEW },
  cap: {
    tone: "warn",
    title: "Self-learning is at its cap",
    advice: "Approve or teach examples, or raise `maxSelfLearnedShare`.",
    link: TO_REVIEW,
  },
  "topic-cap": {
    tone: "warn",
    title: "A topic is at its cap",
    advice: "Teach examples on other topics, or raise `maxTopicShare`.",
  },
  "no-content": { title: "Traces come without their messages" },
  "no-model": { title: "No model judges the examples" },
  budget: { passes: true, title: "Candidates wait for budget", advice: "They go on at midnight UTC." },
  paused: { passes: true, title: "Candidates wait for learning to resume" },
  rate: {
    passes: true,
    title: "Candidates wait for a place",
    advice: "Train the agent to take them now, or raise `perHour` and `perDay`.",
  },
  "no-verdict": { passes: true, title: "Candidates wait for a verdict", advice: "It takes an outcome, or the judge." },
};
const ORDER = Object.keys(CAUSES);

function Hindrance({ cause, detail, count, agentIds = [], actions, agentId }) {
  const { advice = "", link, ...looks } = CAUSES[cause];
  const what = count ? `This holds back ${plural(count, "candidate")}.` : detail;
  const named = agentIds.slice(0, NAMED_AGENTS).map((id) => html`<${AgentLink} id=${id} />`);
  const button = link && html`<${Button} href=${address(link.path, { tab: link.tab, agentId })}>${link.text}<//>`;
  return html`
    <${Notice} ...${looks} actions=${[actions, button]}>
      <${Inline} text=${agentId ? detail : `${what} ${advice} `} />
      ${named.length > 0 && html`<span class="agent-list">${count ? "Hit hardest:" : "See"}${named}</span>`}
    <//>`;
}

/** With `agentId` they are that agent's blockers, whose details say what to do already. */
export function Hindrances({ list, agentId }) {
  const [isWhole, setWhole] = useState(false);
  const shown = list
    .toSorted((one, other) => ORDER.indexOf(one.cause) - ORDER.indexOf(other.cause))
    .filter(({ cause }, index) => isWhole || index < SHOWN || !CAUSES[cause].passes);
  const folded = list.length - shown.length;
  return list.length > 0 && html`
    <section class="hindrances" aria-label="What holds learning back">
      ${shown.map((each) => html`<${Hindrance} ...${each} agentId=${agentId} />`)}
      ${folded > 0 && html`
        <button type="button" class="more" onClick=${() => setWhole(true)}>Show ${folded} more</button>`}
    </section>`;
}
