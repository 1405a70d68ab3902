// Teach, Train, Test and Extract patterns.

import { write } from "../../core/api.js";
import { count, plural, score } from "../../core/format.js";
import { html, useState } from "../../core/html.js";
import { address, steps } from "../../core/router.js";
import { Button, Field } from "../../parts/controls.js";
import { ask } from "../../parts/dialog.js";
import { Facts, Notice } from "../../parts/layout.js";
import { Pane, Text } from "../../parts/text.js";
import { Evaluation } from "./evaluations.js";

export const Tools = ({ agentId, scope }) => html`
  <${Button} icon="play" href=${address("/playground", { agentId, scope })}>Playground<//>
  <${Button} changes icon="pattern" onClick=${() => extractPatterns(agentId)}>Extract patterns<//>
  <${Button} changes icon="test" onClick=${() => test(agentId, scope)}>Test<//>
  <${Button} changes icon="train" onClick=${() => train(agentId)}>Train<//>
  <${Button} changes icon="teach" kind="primary" onClick=${() => teach(agentId, scope)}>Teach<//>`;

function Lesson({ scope }) {
  const [isExample, setExample] = useState(false);
  const choice = (value, text) => html`
    <button type="button" aria-pressed=${isExample === value} onClick=${() => setExample(value)}>${text}</button>`;
  return html`
    <div class="segments" role="group" aria-label="Kind of lesson">
      ${choice(false, "In plain words")}${choice(true, "An example")}
    </div>
    ${isExample
      ? html`
        <${Field} key="prompt" label="Prompt" as="textarea" name="prompt" rows="3" required />
        <${Field} label="Output" as="textarea" class="mono" name="output" rows="5" required />`
      : html`
        <${Field} label="Instruction" as="textarea" name="instruction" rows="4" required
          placeholder="Show amounts in euros, with two decimals." />`}
    <div class="halves">
      <${Field} label="Topic" name="topic" placeholder="Optional" />
      <${Field} label="Scope" name="scope" placeholder="Every tenant" defaultValue=${scope} />
    </div>`;
}

const teach = (agentId, scope) =>
  ask({
    title: `Teach ${agentId}`,
    about: "A lesson is served at once. No gate, rate or cap holds it back.",
    verb: "Teach",
    children: html`<${Lesson} scope=${scope} />`,
    action: (fields) => write("training/teach", { agentId, ...fields }),
    Result: ({ summary, conflictsWith }) => html`
      <${Notice} tone=${conflictsWith.length ? "warn" : "good"}
        actions=${conflictsWith.length > 0 && html`
          <${Button} href=${address("/review", { tab: "conflicts", agentId })}>See the conflict<//>`}>
        ${summary}
      <//>`,
  });

const train = (agentId) =>
  ask({
    title: `Train ${agentId}`,
    about: "Its waiting candidates go to the gate now, and its examples are judged and validated. No weights change.",
    verb: "Train",
    action: () => write(steps`training/train/${agentId}`),
    Result: ({ success, validatedCount, totalCount, unjudgedCount, avgQuality }) => html`
      <${Notice} tone=${success ? "good" : "warn"}>
        ${success ? "It is trained." : `${plural(unjudgedCount, "example")} got no score. Train again to try them.`}
      <//>
      <${Facts} rows=${[
        ["Validated", `${count(validatedCount)} of ${count(totalCount)}`],
        ["Mean score", score(avgQuality)],
      ]} />`,
  });

const test = (agentId, scope) =>
  ask({
    title: `Test ${agentId}`,
    about: "The agent gets the task on task.requested, and has two minutes. A model then scores its output.",
    verb: "Run the test",
    children: html`
      <${Field} label="Prompt" as="textarea" name="prompt" rows="4" required />
      <${Field} label="Expected behaviour" as="textarea" name="expectedBehavior"
        placeholder="Optional: what a good output does" />`,
    action: (fields) => write("training/evaluate", { agentId, scope, ...fields }),
    Result: Evaluation,
  });

/** With no agent, from every agent's successes. */
export const extractPatterns = (agentId) =>
  ask({
    title: `Extract patterns from ${agentId ?? "every agent"}`,
    about: "A model turns each cluster of similar successes into advice, with at most five calls for an agent.",
    verb: "Extract",
    action: () => write("training/patterns/extract", { agentId }),
    Result: ({ patterns, failed }) => html`
      <${Notice} tone=${failed ? "warn" : "good"}>
        Found ${plural(patterns.length, "new pattern")}.
        ${failed > 0 && ` ${plural(failed, "cluster")} got no usable reply.`}
      <//>
      ${patterns.map(({ content, taskIds }) => html`
        <${Pane} label=${`From ${plural(taskIds.length, "task")}`}><${Text} text=${content ?? ""} /><//>`)}`,
  });
