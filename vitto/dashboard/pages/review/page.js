// All that waits for a person: the queue, the conflicts and the quarantine.

import { html } from "../../core/html.js";
import { useKeys } from "../../core/keys.js";
import { useResource } from "../../core/resource.js";
import { useQuery } from "../../core/router.js";
import { canChange } from "../../core/session.js";
import { useStore } from "../../core/store.js";
import { AgentSelect, Button, Tabs, TextFilter } from "../../parts/controls.js";
import { Card, Page } from "../../parts/layout.js";
import { ReviewerName } from "../../parts/reviewer.js";
import { Empty, Loaded } from "../../parts/states.js";
import { FIRST_PAGE } from "../../parts/table.js";
import { undo, undoable } from "./decisions.js";
import { Queue } from "./queue.js";

const LISTS = {
  queue: {
    name: "Queue",
    path: "training/review",
    empty: ["Nothing waits for review", "Middling scores come here, and each day's best of what a cap holds back."],
  },
  conflicts: {
    name: "Conflicts",
    path: "training/conflicts",
    empty: ["No conflicts", "Two lessons come here if they are much alike, and may disagree."],
  },
  quarantine: {
    name: "Quarantine",
    path: "training/quarantine",
    empty: [
      "Nothing is in quarantine",
      "Examples come here if the regression guard suspects them of lowering the success rate.",
    ],
  },
};
const AFRESH = { ...FIRST_PAGE, item: null };

export function ReviewPage() {
  const [{ tab: asked, agentId, scope, cursor }, setQuery] = useQuery();
  const tab = Object.hasOwn(LISTS, asked) ? asked : "queue";
  const lists = Object.fromEntries(
    Object.entries(LISTS).map(([name, { path }]) => {
      const query = name === tab ? { limit: 100, cursor } : { limit: 1 };
      return [name, useResource(path, { agentId, scope, ...query }, { live: 4000 })];
    }),
  );
  const canUndo = useStore(undoable).length > 0;
  useKeys(canChange() ? { u: undo, "mod+z": undo } : {});

  const [title, about] = LISTS[tab].empty;
  const back = cursor && html`<${Button} onClick=${() => setQuery(AFRESH)}>Back to the first page<//>`;
  const empty = html`<${Empty} icon="check" title=${cursor ? "This page is done" : title} action=${back}>${about}<//>`;
  return html`
    <${Page} title="Review" fills
      actions=${html`
        <${ReviewerName} /><${Button} changes icon="undo" keys="U" disabled=${!canUndo} onClick=${undo}>Undo<//>`}>
      <div class="tab-bar">
        <${Tabs} label="Lists" name="tab" value=${tab} resets=${AFRESH}
          options=${Object.entries(LISTS).map(([name, list]) => [name, list.name, lists[name].data?.total])} />
        <div class="row">
          <${AgentSelect} value=${agentId} onChange=${(id) => setQuery({ agentId: id, ...AFRESH })} />
          <${TextFilter} label="Scope" value=${scope} onChange=${(name) => setQuery({ scope: name, ...AFRESH })} />
        </div>
      </div>
      <${Card} flush kind="review">
        <${Loaded} from=${lists[tab]} rows=${12}>
          ${(page) => html`<${Queue} key=${tab} page=${page} empty=${empty} />`}
        <//>
      <//>
    <//>`;
}
