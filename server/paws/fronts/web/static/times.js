// Moments and durations, in the reader's own zone.
import { el } from "./dom.js";

const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

/** The date is left out if it is that of `since`. */
export function moment(time, since) {
  const date = new Date(time);
  const sameDay = since && new Date(since).toDateString() === date.toDateString();
  const style = { timeStyle: "short", ...(sameDay ? {} : { dateStyle: "medium" }) };
  return el("time", { datetime: date.toISOString(), title: date.toString() }, date.toLocaleString(undefined, style));
}

export function took(start, end) {
  return `took ${duration(new Date(end) - new Date(start))}`;
}

export function duration(milliseconds) {
  const seconds = milliseconds / 1000;
  if (seconds < 0.05) return "< 0.1 s";
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  const place = UNITS.findIndex(([, size]) => whole >= size);
  const [[unit, size], [smaller, part] = []] = UNITS.slice(place);
  const rest = smaller && Math.floor((whole % size) / part);
  return `${Math.floor(whole / size)} ${unit}${rest ? ` ${rest} ${smaller}` : ""}`;
}
