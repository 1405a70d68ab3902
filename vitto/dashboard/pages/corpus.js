// The corpus, the patterns and the memories: one list, of all kinds or of one.

import { write } from "../core/api.js";
import { count, plural, words } from "../core/format.js";
import { html } from "../core/html.js";
import { useResource } from "../core/resource.js";
import { place, useQuery } from "../core/router.js";
import { AgentSelect, Button, Field, Select, TextFilter } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { ItemLine, Score, Similarity, SOURCES, Status, STATUSES } from "../parts/item.js";
import { AgentLink, Badge, Card, Notice, Page, Time } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { FIRST_PAGE, Pager, Table } from "../parts/table.js";
import { toast } from "../parts/toasts.js";
import { extractPatterns } from "./agent/tools.js";

const KINDS = ["example", "knowledge", "pattern", "memory"];
const INDEXED = ["active", "review"];

const cell = (show) => ({ item }) => show(item);
const COLUMNS = {
  item: { name: "Item", kind: "main", cell: cell((item) => html`<${ItemLine} item=${item} />`) },
  similarity: {
    name: "Match",
    kind: "number",
    cell: ({ similarity }) => similarity != null && html`<${Similarity} of=${similarity} />`,
  },
  agent: { name: "Agent", kind: "optional", cell: cell((item) => html`<${AgentLink} id=${item.agentId} />`) },
  kind: { name: "Kind", kind: "optional", cell: cell((item) => words(item.kind)) },
  source: {
    name: "Source",
    kind: "optional",
    cell: cell((item) => html`
      <span class="row unbroken">
        ${SOURCES[item.source]}${item.scope && html`<${Badge} title="Scope">${item.scope}<//>`}
      </span>`),
  },
  status: { name: "Status", cell: cell((item) => html`<${Status} ...${item} />`) },
  score: { name: "Score", kind: "number optional", cell: cell((item) => html`<${Score} of=${item.score} />`) },
  uses: { name: "Uses", kind: "number optional", cell: cell((item) => count(item.usage.served)) },
  age: { name: "Came", kind: "number optional", cell: cell((item) => html`<${Time} at=${item.createdAt} />`) },
};

/** `kind` fixes the list to one kind. `empty` shows when there is nothing, and no filter to blame. */
function Library({ title, about, kind: fixedKind, actions, empty }) {
  const [{ q, agentId, kind = fixedKind, status = "active", source, scope, cursor }, setQuery] = useQuery();
  const text = q?.trim();
  const byMeaning = Boolean(text) && INDEXED.includes(status);
  const query = { q: text, agentId, kind, status: status === "any" ? null : status, source, scope, cursor, limit: 50 };
  const list = useResource(byMeaning ? "training/search" : "training/examples", query, { keep: true });
  const filter = (name) => (value) => setQuery({ [name]: value, ...FIRST_PAGE });
  const isFiltered = text || agentId || kind !== fixedKind || status !== "active" || source || scope || cursor;
  const hidden = [!byMeaning && COLUMNS.similarity, ...(fixedKind ? [COLUMNS.kind, COLUMNS.score] : [])];
  const columns = Object.values(COLUMNS).filter((column) => !hidden.includes(column));

  const table = (page) => {
    if (!page.items.length && !isFiltered) return empty;
    if (!page.items.length) {
      return html`
        <${Empty} icon="search" title="Nothing matches"
          action=${html`<${Button} href=${place.value.path}>Clear the filters<//>`}>
          Try other words, or fewer filters.
        <//>`;
    }
    const rows = page.items.map((each) => (each.item ? each : { item: each }));
    return html`
      <${Table} label=${title} columns=${columns} rows=${rows} rowKey=${({ item }) => item.id}
        isStale=${list.isLoading} />
      <${Pager} page=${page} isStale=${list.isLoading} />`;
  };
  return html`
    <${Page} title=${title} about=${about} actions=${actions}>
      <div class="toolbar">
        <${TextFilter} isMain label="Search by meaning" value=${q} onChange=${filter("q")} />
        <${AgentSelect} value=${agentId} onChange=${filter("agentId")} />
        <${Select} label="Status" value=${status} options=${[...Object.entries(STATUSES), ["any", "Any status"]]}
          onChange=${filter("status")} />
        ${!fixedKind && html`
          <${Select} label="Kind" value=${kind}
            options=${[["", "Any kind"], ...KINDS.map((each) => [each, words(each)])]} onChange=${filter("kind")} />
          <${Select} label="Source" value=${source} options=${[["", "Any source"], ...Object.entries(SOURCES)]}
            onChange=${filter("source")} />`}
        <${TextFilter} label="Scope" value=${scope} onChange=${filter("scope")} />
      </div>
      ${text && !byMeaning && html`
        <${Notice}>Only what is served or in review can be searched by meaning. These hold your very words.<//>`}
      <${Card} flush><${Loaded} from=${list} rows=${12}>${table}<//><//>
    <//>`;
}

const eraseSubject = () =>
  ask({
    title: "Erase a person's data?",
    about: "All that came from events with this subject is deleted, for every agent. This can't be undone.",
    verb: "Erase",
    isDangerous: true,
    children: html`<${Field} label="Subject" name="subject" required hint="As the events give it." />`,
    action: async (fields) => toast(`Erased ${plural((await write("training/erase", fields)).erased, "item")}.`),
  });

export const CorpusPage = () => html`
  <${Library} title="Corpus" about="What your agents have learned, and what they may yet"
    actions=${html`<${Button} changes icon="trash" onClick=${eraseSubject}>Erase a subject<//>`}
    empty=${html`
      <${Empty} icon="corpus" title="Nothing is served yet" action=${html`<${Button} href="/">Go to the overview<//>`}>
        A task that succeeds or scores well becomes an example. So does what you teach.
      <//>`} />`;

export const PatternsPage = () => html`
  <${Library} title="Patterns" about="Advice drawn from tasks that went well" kind="pattern"
    actions=${html`<${Button} changes icon="pattern" onClick=${() => extractPatterns()}>Extract patterns<//>`}
    empty=${html`
      <${Empty} icon="pattern" title="No patterns yet">
        With a model set, Vitto looks each day for similar tasks that succeeded, and states what they have in common.
      <//>`} />`;

export const MemoriesPage = () => html`
  <${Library} title="Memories" about="Past decisions, which any agent can recall" kind="memory"
    empty=${html`
      <${Empty} icon="memory" title="No memories yet">
        Publish an agent's decisions to <code>decision.created</code>, with the question and what was chosen.
      <//>`} />`;
