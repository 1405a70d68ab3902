// The frame around every page: navigation, the state of the connection, and the shortcuts that work everywhere.

import { short } from "../core/format.js";
import { classes, html, useEffect, useLayoutEffect, useRef, useState } from "../core/html.js";
import { useKeys } from "../core/keys.js";
import { connection, listen } from "../core/live.js";
import { useResource } from "../core/resource.js";
import { go, place } from "../core/router.js";
import { canChange, session, signOut } from "../core/session.js";
import { useStore } from "../core/store.js";
import { Button } from "./controls.js";
import { closeDialog, Dialogs, openDialog } from "./dialog.js";
import { Icon, Logo } from "./icons.js";
import { Notice } from "./layout.js";
import { Palette, Shortcuts } from "./palette.js";
import { StoryDrawer } from "./story.js";
import { Toasts } from "./toasts.js";

const SECTIONS = [
  { path: "/", name: "Overview", icon: "overview", key: "o" },
  { path: "/agents", name: "Agents", icon: "agent", key: "a" },
  { path: "/review", name: "Review", icon: "review", key: "r", counts: "training/review" },
  { path: "/corpus", name: "Corpus", icon: "corpus", key: "c", opens: "Library" },
  { path: "/patterns", name: "Patterns", icon: "pattern", key: "t" },
  { path: "/memories", name: "Memories", icon: "memory", key: "m" },
  { path: "/playground", name: "Playground", icon: "play", key: "p", opens: "Tools" },
  { path: "/replay", name: "Replay", icon: "replay", key: "y" },
  { path: "/dead-letters", name: "Dead letters", icon: "letter", key: "d", counts: "dead-letters" },
];
const CONNECTION = { connecting: "Connecting", live: "Live", lost: "Reconnecting" };

const showPalette = () => openDialog(html`<${Palette} sections=${SECTIONS} />`);
const showShortcuts = () => openDialog(html`<${Shortcuts} sections=${SECTIONS} />`);

function SectionLink({ path, name, icon, counts, opens, here }) {
  const total = useResource(counts, { limit: 1 }, { live: 5000 }).data?.total;
  const isCurrent = here === path || here.startsWith(`${path}/`);
  return html`
    ${opens && html`<span class="nav-group">${opens}</span>`}
    <a class="nav-link" href=${path} aria-current=${isCurrent && "page"}>
      <${Icon} name=${icon} />${name}${total > 0 && html`<span class="count">${short(total)}</span>`}
    </a>`;
}

export function Shell({ children }) {
  const { path } = useStore(place);
  const state = useStore(connection);
  const [isOpen, setOpen] = useState(false);
  const main = useRef();
  const shownPath = useRef(path);
  const { needsToken, version } = session.value.caller;

  useEffect(listen, []);
  useLayoutEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    setOpen(false);
    closeDialog();
    main.current.focus({ preventScroll: true });
  }, [path]);
  useKeys({
    "mod+k": showPalette,
    "?": showShortcuts,
    ...Object.fromEntries(SECTIONS.map((section) => [`g ${section.key}`, () => go(section.path)])),
  });

  return html`
    <a class="skip" href="#main">Skip to the page</a>
    <aside class=${classes("sidebar", isOpen && "open")}>
      <div class="brand">
        <a href="/"><${Logo} /><span><strong>Vitto</strong><small>Training Center</small></span></a>
        <${Button} kind="ghost menu" icon="menu" label="Menu" aria-expanded=${isOpen}
          onClick=${() => setOpen(!isOpen)} />
      </div>
      <button type="button" class="jump" onClick=${showPalette}>
        <${Icon} name="search" />Jump to…<kbd>${/Mac/.test(navigator.platform) ? "⌘" : "Ctrl"} K</kbd>
      </button>
      <nav aria-label="Sections">
        ${SECTIONS.map(({ key, ...section }) => html`<${SectionLink} ...${section} here=${path} />`)}
      </nav>
      <footer>
        <button type="button" class="nav-link" onClick=${showShortcuts}>
          <${Icon} name="keyboard" />Shortcuts<kbd>?</kbd>
        </button>
        <a class="nav-link" href="/docs" target="_blank"><${Icon} name="book" />API reference</a>
        ${needsToken && html`
          <button type="button" class="nav-link" onClick=${signOut}>
            <${Icon} name="lock" />Sign out<span class="count">${canChange() ? "Admin" : "Read only"}</span>
          </button>`}
        <p class=${classes("connection", state)}>${CONNECTION[state]}<span>v${version}</span></p>
      </footer>
    </aside>
    <main id="main" ref=${main} tabindex="-1">
      ${state === "lost" && html`
        <${Notice} tone="warn banner">The connection to Vitto is lost. What you see may be out of date.<//>`}
      ${children}
    </main>
    <${StoryDrawer} /><${Dialogs} /><${Toasts} />`;
}
