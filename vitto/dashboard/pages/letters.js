// Records that could not be read, and events that a plugin failed on.

import { write } from "../core/api.js";
import { count, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useAction, useResource } from "../core/resource.js";
import { steps, useQuery } from "../core/router.js";
import { Button, Field, Select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { Icon } from "../parts/icons.js";
import { Badge, Card, Notice, Page, Time } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { FIRST_PAGE, Pager } from "../parts/table.js";
import { Code } from "../parts/text.js";
import { toast, toastError } from "../parts/toasts.js";

export function LettersPage() {
  const [{ plugin, cursor }, setQuery] = useQuery();
  const letters = useResource("dead-letters", { plugin, cursor, limit: 50 }, { live: 4000 });
  const failing = useResource("stats").data?.plugins.filter((each) =>
    each.deadLetters || each.status === "paused") ?? [];
  const causes = [["", "All causes"], ...failing.map(({ id }) => [id, `The plugin ${id}`])];
  return html`
    <${Page} title="Dead letters"
      about="Records that could not be read, and events that a plugin failed on. Each is kept for 30 days"
      actions=${causes.length > 1 && html`
        <${Select} label="Cause" value=${plugin} options=${causes}
          onChange=${(id) => setQuery({ plugin: id, ...FIRST_PAGE })} />`}>
      ${failing.map(({ id, status, deadLetters, lastError }) => html`
        <${Notice} key=${id} tone="warn" title=${`The plugin ${id} ${status === "paused" ? "is paused" : "has failed"}`}
          actions=${html`<${Resend} plugin=${id}>Send all again<//>`}>
          It has ${plural(deadLetters, "open letter")}. ${lastError && `The last time, ${lastError}`}
        <//>`)}
      <${Card} flush>
        <${Loaded} from=${letters} rows=${6}>${(page) =>
          page.total
            ? html`
              <ol class="letters">${page.items.map((letter) => html`<${Letter} key=${letter.id} ...${letter} />`)}</ol>
              <${Pager} page=${page} />`
            : html`
              <${Empty} icon="check" title="No dead letters">
                Every event has been read, and no plugin has failed on one.
              <//>`}
        <//>
      <//>
    <//>`;
}

function Letter({ id, topic, partition, offset, plugin, error, record, createdAt }) {
  return html`
    <li>
      <details>
        <summary>
          <${Icon} name="right" />
          <span class="item-line">
            <span class="clip">${error}</span>
            <span class="clip muted">${topic} · partition ${partition} · offset ${count(offset)}</span>
          </span>
          <${Badge} tone=${plugin ? "warn" : "bad"}>${plugin ?? "Unreadable"}<//>
          <${Time} at=${createdAt} />
        </summary>
        <div class="stack tight">
          <${Code} text=${indented(record)} />
          <div class="row">
            ${plugin
              ? html`<${Resend} plugin=${plugin} ids=${[id]}>Send again<//>`
              : html`<${Button} changes icon="edit" onClick=${() => mend(id, topic, record)}>Mend and send<//>`}
            <${Button} changes onClick=${() => dismiss(id)}>Dismiss<//>
          </div>
        </div>
      </details>
    </li>`;
}

function Resend({ plugin, ids, children }) {
  const { run, isBusy } = useAction(() =>
    write("dead-letters/resend", { plugin, ids }).then(({ delivered, failed, expired }) => {
      const said = [
        `${count(delivered)} delivered.`,
        failed && `${count(failed)} failed again.`,
        expired && `${count(expired)} no longer in Kafka.`,
      ];
      toast(said.filter(Boolean).join(" "), { isBad: failed + expired > 0 });
    }, toastError),
  );
  return html`<${Button} changes icon="send" isBusy=${isBusy} onClick=${run}>${children}<//>`;
}

const dismiss = (id) =>
  ask({
    title: "Dismiss this letter?",
    about: "It leaves the list, and can't be sent again from here.",
    verb: "Dismiss",
    action: () => write("dead-letters/dismiss", { ids: [id] }),
  });

const mend = (id, topic, record) =>
  ask({
    title: `Mend and send to ${topic}`,
    about: "It becomes a new event. Its secrets and its subject have been taken out, and a long record is cut.",
    verb: "Send",
    children: html`
      <${Field} label="Event" as="textarea" class="mono" name="event" rows="12" required spellcheck=${false}
        defaultValue=${indented(record)} />`,
    action: async ({ event }) => {
      const { rejected } = await write(steps`events/${topic}`, event);
      if (rejected.length) throw new Error(rejected[0].error);
      await write("dead-letters/dismiss", { ids: [id] });
      toast("Sent.");
    },
  });

/** A record that is no JSON, or has a number too long to survive parsing, stays as it is. */
function indented(record) {
  try {
    return /\d{16}/.test(record) ? record : JSON.stringify(JSON.parse(record), null, 2);
  } catch {
    return record;
  }
}
