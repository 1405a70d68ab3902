// Learning from the history again, under other thresholds.

import { count } from "../../core/format.js";
import { html, useState } from "../../core/html.js";
import { useAction, usePolling, useResource } from "../../core/resource.js";
import { steps, useQuery } from "../../core/router.js";
import { AgentSelect, Button, Field, Form } from "../../parts/controls.js";
import { Card, Page, Time } from "../../parts/layout.js";
import { PolicyField } from "../../parts/policy.js";
import { ActionError, Empty, Loaded } from "../../parts/states.js";
import { Pager, Table } from "../../parts/table.js";
import { describe, isOpen, ReplayStatus, Result, start, whom } from "./result.js";

const THRESHOLDS = [
  "acceptScore",
  "reviewScore",
  "duplicateThreshold",
  "maxSelfLearnedShare",
  "maxTopicShare",
  "starterAllowance",
  "trustVerifiedOutcomes",
];

const COLUMNS = [
  {
    name: "Change",
    kind: "main",
    cell: ({ replayId, request }) => html`
      <a class="item-line" href=${steps`/replay/${replayId}`}>
        <span class="clip">${describe(request)}</span><span class="clip muted">${whom(request)}</span>
      </a>`,
  },
  { name: "Status", cell: (replay) => html`<${ReplayStatus} ...${replay} />` },
  { name: "Added", kind: "number optional", cell: ({ added }) => count(added) },
  { name: "Removed", kind: "number optional", cell: ({ removed }) => count(removed) },
  { name: "To review", kind: "number optional", cell: ({ review }) => count(review) },
  { name: "Asked", kind: "number optional", cell: ({ createdAt }) => html`<${Time} at=${createdAt} />` },
];

export function ReplayPage({ id }) {
  const replay = useResource(id && steps`training/replays/${id}`);
  usePolling(replay, replay.data && isOpen(replay.data));
  return html`
    <${Page} title="Replay" about="Change a threshold, see what it would do to the whole history, and then apply it">
      <div class="with-form">
        <${Card} title="Thresholds"><${Thresholds} key=${Boolean(replay.data)} asked=${replay.data?.request} /><//>
        <div class="stack">
          ${id && html`<${Loaded} from=${replay} rows=${8}>${(data) => html`<${Result} replay=${data} />`}<//>`}
          <${History} key=${replay.data?.status} />
        </div>
      </div>
    <//>`;
}

/** It starts from the request of the replay that is shown, if any. */
function Thresholds({ asked }) {
  const [query, setQuery] = useQuery();
  const agentId = query.agentId ?? (asked?.agentIds?.length === 1 ? asked.agentIds[0] : "");
  const [edits, setEdits] = useState(asked?.policy ?? {});
  const [isForAll, setForAll] = useState(false);
  const chosen = isForAll ? "" : agentId;
  const base = useResource(chosen ? steps`agents/${chosen}` : "rules", {}, { keep: true });
  const preview = useAction(({ since }) =>
    start({ agentIds: chosen ? [chosen] : null, policy: edits, since: since && `${since}T00:00:00Z` }),
  );
  const choose = (id) => {
    setForAll(!id);
    setQuery({ agentId: id });
  };
  const edit = (key, value) => {
    const { [key]: _, ...others } = edits;
    setEdits(value === base.data.policy[key] ? others : { ...others, [key]: value });
  };
  return html`
    <${Form} onSubmit=${preview.run}>
      <${Field} label="Agent" as=${AgentSelect} value=${chosen} onChange=${choose} />
      <${Loaded} from=${base} rows=${8}>${({ policy }) => html`
        <div>
          ${THRESHOLDS.map((key) => html`
            <${PolicyField} name=${key} value=${edits[key] ?? policy[key]} base=${policy[key]}
              onChange=${(value) => edit(key, value)} />`)}
        </div>`}
      <//>
      <${Field} label="Only events since" name="since" type="date" defaultValue=${asked?.since?.slice(0, 10)} />
      <${ActionError} of=${preview} />
      <${Button} changes type="submit" kind="primary" icon="replay" isBusy=${preview.isBusy}>Preview the difference<//>
    <//>`;
}

function History() {
  const [{ cursor }] = useQuery();
  const replays = useResource("training/replays", { cursor, limit: 10 }, { live: 2000 });
  return html`
    <${Card} title="Replays" about="Of the last 30 days" flush>
      <${Loaded} from=${replays}>${(page) =>
        page.total
          ? html`
            <${Table} label="Replays" columns=${COLUMNS} rows=${page.items} rowKey=${({ replayId }) => replayId} />
            <${Pager} page=${page} />`
          : html`
            <${Empty} icon="replay" title="No replays yet">
              A preview changes nothing and spends nothing. What you apply can be rolled back.
            <//>`}
      <//>
    <//>`;
}
