// The rounds of one step, a page at a time: a cell each, which is its picture where it has made one.
import { arrange, el, fill, refill } from "./dom.js";
import { kindOf } from "./values.js";

const CELLS_A_PAGE = 100;
const MOVES = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" };

export const STATE_WORDS = {
  pending: "not started",
  running: "running",
  asking: "waiting for an answer",
  done: "done",
  reused: "reused",
  unsent: "not made in a dry run",
  undone: "undone",
  skipped: "skipped",
  failed: "failed",
  stopped: "stopped",
};

function roundOf(address) {
  return [...address.matchAll(/\[(\d+)\]|(#\d+)/g)].map((found) => found[1] ?? found[2]).join("·") || "1";
}

export class Rounds {
  #cells = el("div.cells", { role: "group", "aria-label": "Rounds", onkeydown: (event) => this.#move(event) });
  #range = el("span");
  #earlier = el("button.link", { onclick: () => this.#turn(-1) }, "Earlier");
  #later = el("button.link", { onclick: () => this.#turn(1) }, "Later");
  #onlyNotable = el("input", { type: "checkbox", onchange: () => this.#redraw(null) });
  #wanted = el("input", {
    type: "text",
    size: 6,
    placeholder: "Round",
    "aria-label": "Find a round",
    oninput: () => this.#redraw(null),
  });
  #whichAreNotable = el("span");
  #pager = el(
    "div.pager",
    this.#range,
    this.#earlier,
    this.#later,
    this.#wanted,
    el("label", this.#onlyNotable, this.#whichAreNotable),
  );
  node = el("div.rounds", this.#cells, this.#pager);
  #shown = new Map();
  #records = [];
  #chosen = null;
  #usual = "done";
  /** null follows the newest rounds. */
  #page = null;
  #lastPage = 0;

  constructor(source, choose) {
    Object.assign(this, { source, choose });
  }

  show({ records, counts }, chosen) {
    this.#records = records;
    this.#usual = counts.reused ? "reused" : "done";
    fill(this.#whichAreNotable, counts.reused ? "Only those not reused" : "Only retried or not done");
    this.#chosen = chosen;
    this.#redraw(this.#page);
  }

  #redraw(page) {
    const wanted = this.#wanted.value.trim();
    const isNotable = ({ state, attempt }) => state !== this.#usual || attempt > 1;
    let records = this.#onlyNotable.checked ? this.#records.filter(isNotable) : this.#records;
    if (wanted) records = records.filter(({ address }) => address.includes(`[${wanted}]`));
    this.#page = page;
    this.#lastPage = Math.max(Math.ceil(records.length / CELLS_A_PAGE) - 1, 0);
    const shownPage = Math.min(page ?? Infinity, this.#lastPage);
    const start = shownPage * CELLS_A_PAGE;
    const visible = records.slice(start, start + CELLS_A_PAGE);
    this.#shown = new Map(visible.map((record) => [record, this.#cell(record)]));
    arrange(this.#cells, [...this.#shown.values()]);
    this.#keepOneTabStop();
    this.#pager.hidden = this.#records.length <= CELLS_A_PAGE;
    fill(this.#range, visible.length ? `${start + 1}–${start + visible.length} of ${records.length}` : "None");
    this.#earlier.ariaDisabled = String(shownPage === 0);
    this.#later.ariaDisabled = String(shownPage === this.#lastPage);
  }

  #turn(by) {
    const page = Math.max((this.#page ?? this.#lastPage) + by, 0);
    this.#redraw(page >= this.#lastPage ? null : page);
  }

  #cell(record) {
    const cell = this.#shown.get(record) ?? el("button.cell", { onclick: () => this.choose(record) });
    const picture = record.files.find(({ path }) => path && kindOf(path) === "picture");
    const src = picture && this.source.fileUrl(picture.path, record.filesSeq);
    const attempts = record.attempt > 1 ? `, attempt ${record.attempt}` : "";
    cell.title = cell.ariaLabel = `${record.address}: ${STATE_WORDS[record.state]}${attempts}`;
    cell.ariaExpanded = String(record === this.#chosen);
    cell.dataset.state = record.state;
    cell.classList.toggle("retried", record.attempt > 1);
    refill(cell, [src], () => [
      src && el("img", { loading: "lazy", decoding: "async", alt: "", src }),
      el("span", roundOf(record.address)),
    ]);
    return cell;
  }

  #keepOneTabStop() {
    const cells = [...this.#shown.values()];
    const stop = cells.find((cell) => cell === document.activeElement) ?? this.#shown.get(this.#chosen) ?? cells[0];
    for (const cell of cells) cell.tabIndex = cell === stop ? 0 : -1;
  }

  #move(event) {
    const ends = { Home: this.#cells.firstElementChild, End: this.#cells.lastElementChild };
    const next = ends[event.key] ?? event.target[MOVES[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
    this.#keepOneTabStop();
  }
}
