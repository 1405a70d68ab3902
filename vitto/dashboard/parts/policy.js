// The keys of a policy as form fields.

import { classes, html, useState } from "../core/html.js";
import { Button, lockedForReaders } from "./controls.js";

const SCORE = { max: 11, step: 0.5 };
const SHARE = { max: 1, step: 0.01 };

// `[name, meaning, the range of its slider]`
const KEYS = {
  acceptScore: ["Accept score", "The least score that is served.", SCORE],
  reviewScore: ["Review score", "The least score that goes to review.", SCORE],
  duplicateThreshold: ["Duplicate threshold", "Prompts more alike than this are duplicates.", SHARE],
  decisionConfidence: ["Decision confidence", "The least with which a decision can become knowledge.", SHARE],
  maxSelfLearnedShare: ["Self-learned share", "Of the examples in one scope. 1 lifts the cap.", SHARE],
  maxTopicShare: ["Topic share", "The same, for one topic.", SHARE],
  starterAllowance: ["Starter allowance", "So many are allowed whatever the shares."],
  trustVerifiedOutcomes: ["Trust verified outcomes", "Frees verified successes from the self-learned share."],
  perHour: ["Places an hour", "Candidates that go to the gate in a UTC hour."],
  perDay: ["Places a day", "The same, in a UTC day."],
  poolSize: ["Pool size", "Candidates that may wait."],
  reviewQueueSize: ["Review queue size", "Items that may wait for a person."],
  contextTokens: ["Context tokens", "The default size of a context."],
  holdoutShare: ["Holdout share", "Tasks that get nothing self-learned, to measure the lift.", SHARE],
};

export const nameOf = (key) => KEYS[key]?.[0] ?? key;

/** A value that differs from `base` is marked, and can be put back. */
export function PolicyField({ name: key, value, base, onChange }) {
  const [name, meaning, range] = KEYS[key];
  const id = `policy-${key}`;
  // What is typed stays as it is, such as "" or "0.", until the field is left.
  const [typed, setTyped] = useState(null);
  const change = ({ target }) => Number.isNaN(target.valueAsNumber) || onChange(target.valueAsNumber);
  const type = (event) => {
    setTyped(event.target.value);
    change(event);
  };
  const common = { "aria-describedby": `${id}-meaning`, ...lockedForReaders() };
  return html`
    <div class=${classes("policy-field", value !== base && "changed")}>
      <div><label for=${id}>${name}</label><p class="hint" id=${`${id}-meaning`}>${meaning}</p></div>
      <div class="row unbroken">
        ${value !== base && html`
          <${Button} changes kind="ghost" icon="undo" label=${`Put back ${base}`} onClick=${() => onChange(base)} />`}
        ${range && html`
          <input type="range" aria-hidden="true" tabindex="-1" ...${range} value=${value} onInput=${change}
            ...${common} />`}
        ${typeof value === "boolean"
          ? html`
            <input id=${id} type="checkbox" role="switch" checked=${value}
              onChange=${({ target }) => onChange(target.checked)} ...${common} />`
          : html`
            <input id=${id} type="number" required min="0" max=${range?.max} step=${range ? "any" : 1}
              value=${typed ?? value} onInput=${type} onBlur=${() => setTyped(null)} ...${common} />`}
      </div>
    </div>`;
}
