// What pages are laid out with.

import { ago, moment } from "../core/format.js";
import { classes, html, useEffect } from "../core/html.js";
import { steps } from "../core/router.js";
import { Icon } from "./icons.js";

/** `parent` is the `[address, text]` of the page above. `fills`: it is as tall as the window, and scrolls inside. */
export function Page({ title, about, parent, badge, actions, fills, children }) {
  useEffect(() => {
    document.title = `${title} · Vitto`;
  }, [title]);
  return html`
    <div class=${classes("page", fills && "fills")}>
      <header class="page-header">
        <div class="page-title">
          <div class="row">
            ${parent && html`<a class="parent" href=${parent[0]}>${parent[1]}</a>`}
            <h1>${title}</h1>
            ${badge}
          </div>
          ${about && html`<p>${about}</p>`}
        </div>
        ${actions && html`<div class="row">${actions}</div>`}
      </header>
      ${children}
    </div>`;
}

/** `flush`: its content reaches the edges, as a table's does. */
export const Card = ({ title, about, actions, flush, kind, children }) => html`
  <section class=${classes("card", kind)} aria-label=${title}>
    ${title && html`
      <header>
        <div><h2>${title}</h2>${about && html`<p>${about}</p>`}</div>
        ${actions && html`<div class="row">${actions}</div>`}
      </header>`}
    <div class=${classes("card-body", flush && "flush")}>${children}</div>
  </section>`;

/** One figure. `of` is what it is measured against. */
export const Tile = ({ label, value, of, href, children }) => html`
  <${href ? "a" : "div"} class="tile" href=${href} role=${href ? null : "group"} aria-label=${href ? null : label}>
    <span class="tile-label">${label}</span>
    <span class="tile-value">${value}${of != null && html`<small> / ${of}</small>`}</span>
    <span class="tile-note">${children}</span>
  <//>`;

export const Badge = ({ tone, title, children }) => html`
  <span class=${classes("badge", tone)} title=${title}>${children}</span>`;

/** `tone` is info, warn, bad or good. */
export const Notice = ({ tone = "info", icon, title, actions, children }) => html`
  <div class=${classes("notice", tone)} role=${tone === "bad" ? "alert" : null}>
    <${Icon} name=${icon ?? { info: "info", good: "check" }[tone] ?? "warning"} />
    <div class="notice-text">${title && html`<strong>${title}</strong>`}<div>${children}</div></div>
    ${actions && html`<div class="row">${actions}</div>`}
  </div>`;

/** `rows` are `[name, value]` pairs. Those with no value are left out. */
export const Facts = ({ rows }) => html`
  <dl class="facts">
    ${rows.filter(([, value]) => value).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}
  </dl>`;

export const Section = ({ title, aside, children }) => html`
  <section class="section" aria-label=${title}><header><h3>${title}</h3>${aside}</header>${children}</section>`;

export const Time = ({ at }) => html`<time datetime=${at} title=${moment(at)}>${ago(at)}</time>`;

export const AgentLink = ({ id }) => (id ? html`<a class="quiet" href=${steps`/agents/${id}`}>${id}</a>` : "Shared");
