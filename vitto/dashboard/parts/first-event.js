// What an installation with no agents shows.

import { html } from "../core/html.js";
import { session } from "../core/session.js";
import { Card } from "./layout.js";
import { Code } from "./text.js";

const TASK = `{
  "taskId": "1", "agentId": "sql", "outcome": {"success": true},
  "prompt": "Count the open tickets.",
  "output": "SELECT count(*) FROM tickets WHERE open;"}`;
const QUESTION = `{"agentId": "sql", "prompt": "How many tickets are closed?"}`;

export function FirstEvent() {
  const header = session.value.caller.needsToken ? ` \\\n  -H "Authorization: Bearer $VITTO_AGENT_TOKEN"` : "";
  const curl = (path, body) => html`
    <${Code} text=${`curl ${location.origin}/vitto-api/${path}${header} \\\n  -d '${body}'`} />`;
  return html`
    <${Card} kind="first-event" title="Send your first event"
      about="An agent exists from its first event. This page fills in as soon as one comes.">
      <ol>
        <li>
          <h3>Report a finished task</h3>
          <p>Post it here, or publish the same JSON to the Kafka topic <code>task.completed</code>.</p>
          ${curl("events/task.completed", TASK)}
        </li>
        <li>
          <h3>Ask for context before the next one</h3>
          <p>Put the reply's <code>messages</code> in front of your own prompt.</p>
          ${curl("training/context", QUESTION)}
        </li>
      </ol>
      <p class="row muted"><span class="spinner" />Waiting for the first event</p>
    <//>`;
}
