// A plan's text, with its keywords, texts and comments told apart.
import { el } from "./dom.js";

const PARTS = /("""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*")|(#.*)|(\b[A-Z]{2,}(?: (?:A|[A-Z]{2,})\b)*\b|^\s*Step [\d.]+)/gm;

export function showAol(text) {
  const parts = [];
  let end = 0;
  for (const found of text.matchAll(PARTS)) {
    const kind = found[1] ? "string" : found[2] ? "comment" : "keyword";
    parts.push(text.slice(end, found.index), el(`span.${kind}`, found[0]));
    end = found.index + found[0].length;
  }
  return el("pre.aol", parts, text.slice(end));
}
