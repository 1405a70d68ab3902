// Numbers and times, as people read them. An absent value is a dash.

const NONE = "–";
const numbers = new Intl.NumberFormat("en-US");
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
const dates = (options) => new Intl.DateTimeFormat("en-GB", options);
const days = dates({ month: "short", day: "numeric", timeZone: "UTC" });
const hours = dates({ hour: "2-digit", minute: "2-digit" });
const moments = dates({ dateStyle: "medium", timeStyle: "medium" });

const orNone = (format) => (value, ...rest) => (value == null ? NONE : format(value, ...rest));

export const count = orNone(numbers.format);
export const short = orNone(compact.format);
export const percent = orNone((share, digits = 0) => `${(100 * share).toFixed(digits)}%`);
export const points = orNone((share) => `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(1)}`);
export const score = orNone((value) => value.toFixed(1));
export const dollars = orNone((amount) => `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`);
export const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
export const sum = (rows, value) => rows.reduce((total, row) => total + value(row), 0);
export const moment = (time) => moments.format(new Date(time));

/** Days are UTC, as Vitto counts them. Hours are the reader's own. */
export const period = (start, step) => (step === "hour" ? hours : days).format(new Date(start));

export function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / (24 * 60))} d ago`;
}

/** "low-score" and "codeQuality" become "Low score" and "Code quality". */
export function words(name) {
  const spaced = name.replace(/[A-Z]/g, " $&").replaceAll("-", " ").toLowerCase();
  return spaced[0].toUpperCase() + spaced.slice(1);
}
