// Line icons on a grid of 16.

import { html } from "../core/html.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";
const PATHS = {
  overview: "M2.5 2.5h4.5v6h-4.5zM9.5 2.5h4v3.5h-4zM9.5 8.5h4v5h-4zM2.5 11h4.5v2.5h-4.5z",
  agent: "M4 5h8a1.5 1.5 0 0 1 1.5 1.5v5a1.5 1.5 0 0 1-1.5 1.5h-8a1.5 1.5 0 0 1-1.5-1.5v-5a1.5 1.5 0 0 1 1.5-1.5M8 5v-2.5M6 8.5v1M10 8.5v1",
  review: "M2 9l1.7-5.5h8.6l1.7 5.5v3.5h-12zM2 9h3.5l1 1.5h3l1-1.5h3.5",
  corpus: "M8 2l6 3l-6 3l-6-3zM2 8l6 3l6-3M2 11l6 3l6-3",
  pattern: "M8 2l1.6 4.4l4.4 1.6l-4.4 1.6l-1.6 4.4l-1.6-4.4l-4.4-1.6l4.4-1.6z",
  memory: "M4 2.5h8v11l-4-2.8l-4 2.8z",
  play: "M5 3l8 5l-8 5z",
  replay: "M2.5 8a5.5 5.5 0 1 0 1.8-4.1l-1.8 1.6M2.5 2.5v3h3M8 5.5v2.8l1.8 1.2",
  letter: "M2 3.5h12v9h-12zM2 4.5l6 4.5l6-4.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.5 10.5l3 3",
  check: "M3 8.5l3.2 3.2l6.8-7.2",
  cross: "M4 4l8 8M12 4l-8 8",
  edit: "M2.5 13.5l.7-3.2l7.8-7.8l2.5 2.5l-7.8 7.8zM9.5 4l2.5 2.5",
  undo: "M5.5 3l-3 3l3 3M2.5 6h7.3a3.5 3.5 0 0 1 0 7h-2.8",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  warning: "M8 2l6.3 11.3h-12.6zM8 6.5v3M8 11.4v.1",
  info: `${RING}M8 7.5v3.5M8 5.2v.1`,
  clock: `${RING}M8 4.8v3.4l2.2 1.3`,
  shield: "M8 1.8l5.2 1.9v4c0 3.2-2.2 5.4-5.2 6.5c-3-1.1-5.2-3.3-5.2-6.5v-4z",
  teach: "M8 3l6.5 3l-6.5 3l-6.5-3zM4 7.5v3.5c2.2 2 5.8 2 8 0v-3.5",
  train: "M9 1.8l-5.5 7.2h4l-.5 5.2l5.5-7.2h-4z",
  test: "M6 2h4M6.5 2v4.5l-3.7 6.2a.8.8 0 0 0 .7 1.3h9a.8.8 0 0 0 .7-1.3l-3.7-6.2v-4.5M4.5 10h7",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  right: "M6 3.5l4.5 4.5l-4.5 4.5",
  left: "M10 3.5l-4.5 4.5l4.5 4.5",
  send: "M14 2l-4.2 12l-2.5-5.3l-5.3-2.5zM7.3 8.7l6.7-6.7",
  lock: "M3.5 7h9v6.5h-9zM5.5 7v-2a2.5 2.5 0 0 1 5 0v2",
  keyboard: "M1.5 4h13v8h-13zM4.5 6.8h.1M8 6.8h.1M11.5 6.8h.1M5 9.5h6",
  book: "M3 12.5v-9a1.5 1.5 0 0 1 1.5-1.5h8.5v9h-8.5a1.5 1.5 0 0 0 0 3h8.5",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  dash: "M4.5 8h7",
};

export const Icon = ({ name }) => html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;

export const Logo = () => html`<img class="logo" alt="" src=${new URL("../icon.svg", import.meta.url).href} />`;
