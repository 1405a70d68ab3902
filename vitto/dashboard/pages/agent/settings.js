// An agent's policy and profile, and deleting it.

import { write } from "../../core/api.js";
import { plural } from "../../core/format.js";
import { html, useState } from "../../core/html.js";
import { useAction, useResource } from "../../core/resource.js";
import { address, go, steps } from "../../core/router.js";
import { Button, Field, Form, lockedForReaders } from "../../parts/controls.js";
import { ask } from "../../parts/dialog.js";
import { Card, Section } from "../../parts/layout.js";
import { PolicyField } from "../../parts/policy.js";
import { ActionError, Loaded } from "../../parts/states.js";
import { toast } from "../../parts/toasts.js";

const GROUPS = {
  "The gate": ["acceptScore", "reviewScore", "duplicateThreshold", "decisionConfidence"],
  Caps: ["maxSelfLearnedShare", "maxTopicShare", "starterAllowance", "trustVerifiedOutcomes"],
  "Rates and sizes": ["perHour", "perDay", "poolSize", "reviewQueueSize"],
  Serving: ["contextTokens", "holdoutShare"],
};

export const configure = (agentId, changes) => write(steps`training/agents/${agentId}`, changes, "PUT");

export function Settings({ agent }) {
  const rules = useResource("rules");
  return html`
    <div class="with-aside top">
      <${Card} title="Policy" about="It holds from now on. A marked value differs from the default"
        actions=${html`
          <${Button} icon="replay" href=${address("/replay", { agentId: agent.agentId })}>Try it on the history<//>`}>
        <${Loaded} from=${rules} rows=${14}>${({ policy }) => html`<${Policy} agent=${agent} defaults=${policy} />`}<//>
      <//>
      <div class="stack">
        <${Card} title="Profile"><${Profile} ...${agent} /><//>
        <${Card} title="Delete this agent"
          about="All that it has learned is erased, and so are the skills that came from it">
          <div><${Button} changes kind="risky" icon="trash" onClick=${() => remove(agent.agentId)}>Delete<//></div>
        <//>
      </div>
    </div>`;
}

function Policy({ agent, defaults }) {
  const [edits, setEdits] = useState({});
  const changed = Object.entries(edits).filter(([key, value]) => value !== agent.policy[key]);
  const save = useAction(async () => {
    // A key that is back at its default follows the default again.
    const policy = Object.fromEntries(changed.map(([key, value]) => [key, value === defaults[key] ? null : value]));
    await configure(agent.agentId, { policy });
    toast("The policy is saved.");
  });
  return html`
    <${Form} onSubmit=${save.run}>
      ${Object.entries(GROUPS).map(([title, keys]) => html`
        <${Section} title=${title}>
          ${keys.map((key) => html`
            <${PolicyField} name=${key} value=${edits[key] ?? agent.policy[key]} base=${defaults[key]}
              onChange=${(value) => setEdits((old) => ({ ...old, [key]: value }))} />`)}
        <//>`)}
      <${ActionError} of=${save} />
      <footer class="sticky">
        ${changed.length > 0 && html`<span class="muted">${plural(changed.length, "unsaved change")}</span>`}
        <${Button} disabled=${!changed.length} onClick=${() => setEdits({})}>Discard<//>
        <${Button} changes type="submit" kind="primary" isBusy=${save.isBusy}>Save the policy<//>
      </footer>
    <//>`;
}

function Profile({ agentId, name, description, specializations, model, systemPrompt }) {
  const save = useAction(async (fields) => {
    const tags = (fields.specializations ?? "").split(",").map((tag) => tag.trim()).filter(Boolean);
    const cleared = { name: null, description: null, model: null, systemPrompt: null };
    await configure(agentId, { ...cleared, ...fields, specializations: tags });
    toast("The profile is saved.");
  });
  const field = (props) => html`<${Field} ...${props} ...${lockedForReaders()} />`;
  return html`
    <${Form} onSubmit=${save.run}>
      ${field({ label: "Name", name: "name", defaultValue: name, placeholder: agentId })}
      ${field({ label: "Description", name: "description", as: "textarea", defaultValue: description })}
      ${field({
        label: "Specializations",
        name: "specializations",
        defaultValue: specializations.join(", "),
        hint: "With commas between. Skills and patterns with these tags reach it.",
      })}
      ${field({
        label: "Model",
        name: "model",
        defaultValue: model,
        hint: "With one, Vitto runs the agent's tests itself.",
      })}
      ${field({ label: "System prompt", name: "systemPrompt", as: "textarea", defaultValue: systemPrompt })}
      <${ActionError} of=${save} />
      <footer><${Button} changes type="submit" isBusy=${save.isBusy}>Save the profile<//></footer>
    <//>`;
}

const remove = (agentId) =>
  ask({
    title: `Delete ${agentId}?`,
    about: "This can't be undone. A new event would bring it back, with nothing learned.",
    verb: "Delete the agent",
    isDangerous: true,
    children: html`<${Field} label="Type its id to confirm" name="typed" required autocomplete="off" />`,
    action: async ({ typed }) => {
      if (typed !== agentId) throw new Error(`That is not ${agentId}.`);
      const { erased } = await write(steps`training/agents/${agentId}`, {}, "DELETE");
      toast(`Deleted ${agentId}, with ${plural(erased, "item")}.`);
      go("/agents");
    },
  });
