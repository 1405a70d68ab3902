// Every agent.

import { html } from "../core/html.js";
import { useResource } from "../core/resource.js";
import { useQuery } from "../core/router.js";
import { AgentTable, ordered } from "../parts/agent-table.js";
import { TextFilter } from "../parts/controls.js";
import { FirstEvent } from "../parts/first-event.js";
import { Card, Page } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { FIRST_PAGE, Pager } from "../parts/table.js";

const PAGE_SIZE = 50;

export function AgentsPage() {
  const [{ q = "", scope, order = "-tasks", from }, setQuery] = useQuery();
  const agents = useResource("agents", { scope }, { all: true, live: 5000, keep: true });
  const narrow = (changes) => setQuery({ ...changes, ...FIRST_PAGE });
  const matches = ({ agentId, name, specializations }) =>
    [agentId, name, ...specializations].join(" ").toLowerCase().includes(q.trim().toLowerCase());

  const list = (all) => {
    const found = ordered(all.filter(matches), order);
    const end = (Number(from) || 0) + PAGE_SIZE;
    const page = {
      items: found.slice(end - PAGE_SIZE, end),
      total: found.length,
      nextCursor: end < found.length && String(end),
    };
    if (!found.length) return html`
      <${Empty} icon="search" title="No agent matches">Try fewer words, or another scope.<//>`;
    return html`
      <${AgentTable} agents=${page.items} order=${order} onOrder=${(next) => narrow({ order: next })}
        isStale=${agents.isLoading} />
      <${Pager} page=${page} />`;
  };
  return html`
    <${Page} title="Agents" about="Each learns from its own work, under its own policy">
      ${agents.data?.length === 0 && !scope && !agents.isLoading
        ? html`<${FirstEvent} />`
        : html`
          <div class="toolbar">
            <${TextFilter} isMain label="Find by name or specialization" value=${q}
              onChange=${(text) => narrow({ q: text })} />
            <${TextFilter} label="Scope" value=${scope} onChange=${(text) => narrow({ scope: text })} />
          </div>
          <${Card} flush><${Loaded} from=${agents} rows=${10}>${list}<//><//>`}
    <//>`;
}
