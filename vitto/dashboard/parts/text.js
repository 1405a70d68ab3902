// Text from events. Code is coloured, and nothing in it is ever read as markup or made a link.

import { blocks, tokens } from "../core/highlight.js";
import { html, useMemo } from "../core/html.js";
import { Button } from "./controls.js";
import { toast, toastError } from "./toasts.js";

export function Code({ text, language }) {
  const parts = useMemo(() => tokens(text, language), [text, language]);
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied."), toastError);
  return html`
    <div class="code">
      <pre><code>${parts.map(([part, kind]) => (kind ? html`<span class=${kind}>${part}</span>` : part))}</code></pre>
      ${navigator.clipboard && html`<${Button} kind="ghost" icon="copy" label="Copy" onClick=${copy} />`}
    </div>`;
}

/** What stands between backticks is set as code. */
export const Inline = ({ text }) =>
  text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

export const Text = ({ text }) => html`
  <div class="text">
    ${blocks(text).map((block) =>
      block.language === undefined
        ? html`<p dir="auto"><${Inline} text=${block.text} /></p>`
        : html`<${Code} ...${block} />`,
    )}
  </div>`;

export const Pane = ({ label, children }) => html`
  <section class="pane" aria-label=${label}><h4>${label}</h4>${children}</section>`;

/** Chat messages in OpenAI's form. */
export const Messages = ({ messages }) => html`
  <ol class="messages">
    ${messages.map(({ role, content, tool_calls: calls }) => html`
      <li>
        <span class="role">${role}</span>
        <div class="stack tight">
          ${content && html`<${Text} text=${content} />`}
          ${calls?.map((call) => html`<${Code} text=${`${call.function.name}(${call.function.arguments})`} />`)}
        </div>
      </li>`)}
  </ol>`;
