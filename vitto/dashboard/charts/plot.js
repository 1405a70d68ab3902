// Charts over periods. The pointer or the arrow keys pick one, to read its figures.

import { count, percent, period, short, sum } from "../core/format.js";
import { classes, html, useState } from "../core/html.js";

const MOST_LABELS = 6;
const MOST_POINTS = 30;
const share = (part) => `${100 * part}%`;

/** `ticks` are the labels of the gridlines, from the top. `mark` draws a period, and `figures` names its values. */
function Plot({ label, activity: { periods, step }, ticks, mark, figures, children }) {
  const [picked, pick] = useState(null);
  const last = periods.length - 1;
  const stride = Math.ceil(periods.length / MOST_LABELS);
  const move = (event) => {
    const next = { ArrowLeft: (picked ?? last) - 1, ArrowRight: (picked ?? last) + 1, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    pick(Math.min(Math.max(next, 0), last));
  };
  return html`
    <div class="plot">
      <div class="plot-ticks" aria-hidden="true">${ticks.map((tick) => html`<span>${tick}</span>`)}</div>
      <div class="plot-area" tabindex="0" role="group" aria-label=${`${label}. The arrow keys read each period.`}
        onKeyDown=${move} onFocus=${() => pick(picked ?? last)} onBlur=${() => pick(null)}
        onPointerLeave=${() => pick(null)}>
        <div class="plot-grid">${ticks.map(() => html`<span />`)}</div>
        ${children}
        ${periods.map((each, index) => html`
          <div class=${classes("plot-column", index === picked && "picked")} onPointerEnter=${() => pick(index)}>
            ${mark(each)}
            ${(last - index) % stride === 0 && html`
              <span class="plot-label" aria-hidden="true">${period(each.start, step)}</span>`}
          </div>`)}
        <div aria-live="polite">
          ${periods[picked] && html`
            <div class=${classes("tooltip", picked > last / 2 && "flipped")}
              style=${{ left: share((picked + 0.5) / periods.length) }}>
              <strong>${period(periods[picked].start, step)}</strong>
              ${figures(periods[picked]).map(([name, value, colour]) => html`
                <div>${colour && html`<i class=${classes("swatch", colour)} />`}${name}<b>${value}</b></div>`)}
            </div>`}
        </div>
      </div>
    </div>`;
}

/** The least round number, with a whole half, that is not below `value`. */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].map((times) => times * unit).find((top) => top >= value && top % 2 === 0);
}

/** Stacks a period's fields. `series` are `[field, name, colour]`. */
export function Bars({ label, activity, series }) {
  const top = ceiling(Math.max(...activity.periods.map((each) => sum(series, ([field]) => each[field]))));
  const mark = (each) =>
    series.map(([field, , colour]) => each[field] > 0 && html`
      <span class=${classes("bar", colour)} style=${{ height: share(each[field] / top) }} />`);
  const figures = (each) =>
    [...series.map(([field, name, colour]) => [name, count(each[field]), colour]), ["Tasks", count(each.tasks)]];
  return html`
    <${Plot} label=${label} activity=${activity} ticks=${[top, top / 2, 0].map(short)} mark=${mark}
      figures=${figures} />`;
}

export const successRate = ({ successes, failures }) => (successes + failures
  ? successes / (successes + failures)
  : null);

/** A period with no outcome has no point, and the line passes over it. */
export function SuccessLine({ activity }) {
  const rates = activity.periods.map(successRate);
  const floor = Math.min(Math.floor(5 * (Math.min(...rates.filter((rate) => rate != null)) - 0.02)) / 5, 0.8);
  const bottom = Math.max(floor, 0);
  const height = (rate) => (rate - bottom) / (1 - bottom);
  const points = rates.flatMap((rate, index) => (rate == null
    ? []
    : [[(index + 0.5) / rates.length, 1 - height(rate)]]));
  const isDense = rates.length > MOST_POINTS && points.length > 1;
  const mark = (each) => successRate(each) != null && html`
    <span class=${classes("point", isDense && "hidden")} style=${{ bottom: share(height(successRate(each))) }} />`;
  const figures = (each) => [
    ["Success rate", percent(successRate(each), 1), "first"],
    ["Succeeded", count(each.successes)],
    ["Failed", count(each.failures)],
  ];
  const ticks = [1, (1 + bottom) / 2, bottom].map((tick) => percent(tick));
  return html`
    <${Plot} label="Success rate" activity=${activity} ticks=${ticks} mark=${mark} figures=${figures}>
      <svg class="line" viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
        <polygon points=${[[points[0][0], 1], ...points, [points.at(-1)[0], 1]].join(" ")} />
        <polyline points=${points.join(" ")} />
      </svg>
    <//>`;
}
