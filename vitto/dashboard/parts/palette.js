// Getting about by keyboard: the palette, and the list of shortcuts.

import { html, useEffect, useState } from "../core/html.js";
import { useResource } from "../core/resource.js";
import { address, go, steps } from "../core/router.js";
import { closeDialog, Dialog } from "./dialog.js";
import { Icon } from "./icons.js";
import { Section } from "./layout.js";

const MOST_CHOICES = 30;
const ANYWHERE = { "Ctrl K": "Jump to a page or an agent", "/": "Search this page", "?": "Show this list" };
const IN_REVIEW = {
  J: "Next item",
  K: "Previous item",
  A: "Approve",
  E: "Edit, then approve",
  R: "Reject",
  O: "Reject the older of a conflict",
  X: "Select",
  "Shift X": "Select all, or none",
  U: "Undo",
};

export function Palette({ sections }) {
  const [typed, setTyped] = useState("");
  const [index, setIndex] = useState(0);
  const { data: agents = [] } = useResource("agent-ids", {}, { all: true });
  const wanted = typed.trim();
  const choices = [...sections, ...agents.map((id) => ({ path: steps`/agents/${id}`, name: id, icon: "agent" }))]
    .filter(({ name }) => name.toLowerCase().includes(wanted.toLowerCase()))
    .slice(0, MOST_CHOICES);
  if (wanted) choices.push({ path: address("/corpus", { q: wanted }), name: `Search: ${wanted}`, icon: "search" });

  useEffect(() => document.getElementById(`choice-${index}`)?.scrollIntoView({ block: "nearest" }), [index]);
  const choose = ({ path }) => {
    closeDialog();
    go(path);
  };
  const type = (event) => {
    setTyped(event.target.value);
    setIndex(0);
  };
  const move = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setIndex((index + step + choices.length) % choices.length);
    else if (event.key === "Enter") choose(choices[index]);
    else return;
    event.preventDefault();
  };
  return html`
    <${Dialog} title="Jump to" kind="palette">
      <input role="combobox" aria-label="Page, agent or words" aria-expanded="true" aria-controls="choices"
        aria-activedescendant=${`choice-${index}`} placeholder="A page, an agent, or words to search for"
        value=${typed} onInput=${type} onKeyDown=${move} />
      <ul id="choices" role="listbox" aria-label="Places">
        ${choices.map((choice, number) => html`
          <li id=${`choice-${number}`} role="option" aria-selected=${number === index} onClick=${() => choose(choice)}>
            <${Icon} name=${choice.icon} /><span class="clip">${choice.name}</span>
          </li>`)}
      </ul>
    <//>`;
}

const Keys = ({ title, keys }) => html`
  <${Section} title=${title}>
    <dl class="keys">
      ${Object.entries(keys).map(([names, does]) => html`
        <div><dt>${does}</dt><dd>${names.split(" ").map((name) => html`<kbd>${name}</kbd>`)}</dd></div>`)}
    </dl>
  <//>`;

export const Shortcuts = ({ sections }) => html`
  <${Dialog} title="Keyboard shortcuts" kind="wide">
    <div class="halves">
      <div class="stack">
        <${Keys} title="Anywhere" keys=${ANYWHERE} /><${Keys} title="In review" keys=${IN_REVIEW} />
      </div>
      <${Keys} title="Go to"
        keys=${Object.fromEntries(sections.map(({ key, name }) => [`G ${key.toUpperCase()}`, name]))} />
    </div>
  <//>`;
