// Shows the context that an agent would get for a prompt, and why.

import { Meter } from "../charts/meters.js";
import { count, plural } from "../core/format.js";
import { html, useState } from "../core/html.js";
import { useResource } from "../core/resource.js";
import { useQuery } from "../core/router.js";
import { AgentSelect, Button, Field, Form, Tabs } from "../parts/controls.js";
import { Icon } from "../parts/icons.js";
import { ItemLine, Similarity, SOURCES } from "../parts/item.js";
import { Card, Page } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { Messages } from "../parts/text.js";

const LONGEST_IN_URL = 1500;
const KINDS = { example: "Examples", knowledge: "Knowledge", pattern: "Patterns", memory: "Memories" };

export function PlaygroundPage() {
  const [{ agentId, prompt: inUrl, scope, k, maxTokens, view = "items" }, setQuery] = useQuery();
  const [tooLong, setTooLong] = useState();
  const prompt = inUrl ?? tooLong;
  const body = { agentId, prompt, scope, k, maxTokens };
  const preview = useResource(agentId && prompt && "training/preview", {}, { body });
  const run = (fields) => {
    const fits = encodeURIComponent(fields.prompt ?? "").length <= LONGEST_IN_URL;
    setTooLong(fits ? undefined : fields.prompt);
    setQuery({ scope: null, k: null, maxTokens: null, ...fields, prompt: fits ? fields.prompt : null });
  };
  return html`
    <${Page} title="Playground" about="See what an agent would be given. Nothing here counts as served">
      <div class="with-form">
        <${Card}>
          <${Form} onSubmit=${run}>
            <${Field} label="Agent" as=${AgentSelect} none="Choose an agent" required value=${agentId}
              onChange=${(id) => setQuery({ agentId: id })} />
            <${Field} label="Prompt" as="textarea" name="prompt" rows="7" required defaultValue=${prompt}
              placeholder="The task that it is about to work on" />
            <div class="thirds">
              <${Field} label="Scope" name="scope" placeholder="None" defaultValue=${scope} />
              <${Field} label="Of each kind" name="k" type="number" min="0" max="100" placeholder="4"
                defaultValue=${k} />
              <${Field} label="Tokens" name="maxTokens" type="number" min="0" placeholder="Policy"
                defaultValue=${maxTokens} />
            </div>
            <${Button} type="submit" kind="primary" icon="play" keys="Ctrl ↵" isBusy=${preview.isLoading}>
              Get the context
            <//>
          <//>
        <//>
        ${agentId && prompt
          ? html`
            <div class="stack">
              <${Loaded} from=${preview} rows=${10}>${(data) => html`<${Context} ...${data} view=${view} />`}<//>
            </div>`
          : html`
            <${Card}>
              <${Empty} icon="play" title="Try a prompt">
                You will see each item that it draws, and the closest that it doesn't.
              <//>
            <//>`}
      </div>
    <//>`;
}

function Context({ served, leftOut, messages, tokens, maxTokens, view }) {
  const views = [["items", "Items"], ["messages", "Messages"]];
  const showsMessages = view === "messages";
  return html`
    <${Card} title="Context"
      about=${`${plural(served.length, "item")}, in ${count(tokens)} of ${count(maxTokens)} tokens`}
      actions=${html`<${Tabs} kind="segments" label="View" name="view" value=${view} options=${views} />`}>
      <${Meter} label="Tokens" value=${tokens} max=${maxTokens} />
      ${!served.length && html`
        <${Empty} title="It would get nothing">No item that may be served is close enough to this prompt.<//>`}
      ${showsMessages && html`<${Messages} messages=${messages} />`}
    <//>
    ${!showsMessages && html`
      ${Object.entries(KINDS).map(([kind, title]) => html`
        <${Group} title=${title} items=${served.filter(({ item }) => item.kind === kind)} />`)}
      <${Group} title="Left out" about="The closest of the others" items=${leftOut} />`}`;
}

const Group = ({ title, about, items }) => items.length > 0 && html`
  <${Card} title=${title} about=${about} flush>
    <ol>
      ${items.map(({ item, similarity, tokens, why }) => html`
        <li key=${item.id} class="considered-row">
          <${Similarity} of=${similarity} />
          <${ItemLine} item=${item} />
          <span class="hint">${SOURCES[item.source]} · ${plural(tokens, "token")}</span>
          <p><${Icon} name="info" />${why}</p>
        </li>`)}
    </ol>
  <//>`;
