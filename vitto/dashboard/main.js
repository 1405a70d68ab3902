// Asks who the caller is, and then shows the page that the URL names.

import { useStore } from "./core/store.js";
import { html, render, useErrorBoundary } from "./core/html.js";
import { match, place } from "./core/router.js";
import { identify, session } from "./core/session.js";
import { AgentPage } from "./pages/agent/page.js";
import { AgentsPage } from "./pages/agents.js";
import { CorpusPage, MemoriesPage, PatternsPage } from "./pages/corpus.js";
import { ItemPage } from "./pages/item.js";
import { LettersPage } from "./pages/letters.js";
import { OverviewPage } from "./pages/overview.js";
import { PlaygroundPage } from "./pages/playground.js";
import { ReplayPage } from "./pages/replay/page.js";
import { ReviewPage } from "./pages/review/page.js";
import { SignIn } from "./pages/sign-in.js";
import { Shell } from "./parts/shell.js";
import { Failure, Skeleton } from "./parts/states.js";

// The server answers these same paths: see `PAGES` in api/dashboard.py.
const PAGES = {
  "/": OverviewPage,
  "/agents": AgentsPage,
  "/agents/:id": AgentPage,
  "/review": ReviewPage,
  "/corpus": CorpusPage,
  "/patterns": PatternsPage,
  "/memories": MemoriesPage,
  "/items/:id": ItemPage,
  "/playground": PlaygroundPage,
  "/replay": ReplayPage,
  "/replay/:id": ReplayPage,
  "/dead-letters": LettersPage,
};

function CurrentPage({ path }) {
  const [error, retry] = useErrorBoundary(reportError);
  const [Page, id] = match(PAGES, path);
  if (error || !Page) return html`<${Failure} error=${error ?? new Error("There is no such page.")} retry=${retry} />`;
  return html`<${Page} id=${id} />`;
}

function App() {
  const { caller, error } = useStore(session);
  const { path } = useStore(place);
  if (caller) return html`<${Shell}><${CurrentPage} key=${path} path=${path} /><//>`;
  if (error?.status === 401) return html`<${SignIn} />`;
  return html`
    <main class="gate">${error ? html`<${Failure} error=${error} retry=${identify} />` : html`<${Skeleton} />`}</main>`;
}

identify();
render(html`<${App} />`, document.getElementById("app"));
