// One written step: its heading and text, its rounds, and the story of the round that is open.
import { showAol } from "./aol.js";
import { redoButton } from "./consequences.js";
import { counted, el, fill, refill } from "./dom.js";
import { Timeline } from "./events.js";
import { Rounds, STATE_WORDS } from "./rounds.js";
import { duration } from "./times.js";

const MOST_URGENT_FIRST = ["asking", "running", "failed", "stopped", "undone", "unsent", "done", "reused", "skipped"];

function mostUrgent(isPresent) {
  return MOST_URGENT_FIRST.find(isPresent) ?? "pending";
}

/** From its first event to its last, so with any wait for an answer. The rounds of a step are added up. */
function tookOf(state, { spentMs }) {
  return ["done", "failed", "undone"].includes(state) && spentMs !== undefined && duration(spentMs);
}

export class StepView {
  state = "pending";
  members = [];
  #group = { records: [], counts: {} };
  #note = el("span.note");
  #took = el("span.took");
  #mark = el("span.mark", { role: "img", "aria-label": STATE_WORDS.pending });
  #head;
  #story;
  #rounds;
  #chosen = null;
  #report = null;

  /** `run` gives `source` and `filesAt(seq)`. */
  constructor(key, { label, description, text, holds }, run) {
    Object.assign(this, { key, holds, run });
    const numbered = !label.includes("+");
    const title = el("span.title", numbered && !key.startsWith("undo:") && el("span.label", label), description);
    this.#head = holds
      ? el("div.head", this.#mark, title, this.#note, this.#took)
      : el(
          "button.head",
          { "aria-expanded": "false", disabled: true, onclick: () => this.#toggle() },
          this.#mark,
          title,
          this.#note,
          this.#took,
        );
    this.body = el("div.body", text && showAol(text));
    this.node = el(
      numbered ? "li.step" : "li.step.unnumbered",
      { "data-state": "pending", "data-step": key },
      this.#head,
      this.body,
    );
  }

  showRecords(group) {
    this.#group = group;
    const { records, counts } = group;
    const inRounds = records.length > 1 || records[0].address !== this.key;
    if (inRounds || this.holds) {
      if (!this.#rounds)
        this.#place((this.#rounds = new Rounds(this.run.source, (record) => this.#choose(record))).node);
      this.#rounds.show(group, this.#chosen);
    }
    this.#story?.timeline.extend(this.#chosen.seqs);
    if (this.holds) return;
    this.#head.disabled = false;
    this.#setState(mostUrgent((state) => counts[state]));
    const wordsFor = (state) => (state === "done" && counts.reused ? "made anew" : STATE_WORDS[state]);
    const tally = MOST_URGENT_FIRST.filter((state) => counts[state]).map(
      (state) => `${counts[state].toLocaleString("en")} ${wordsFor(state)}`,
    );
    const [{ state, attempt }] = records;
    const alone = [state !== "done" && STATE_WORDS[state], attempt > 1 && counted(attempt, "attempt")];
    const took = tookOf(this.state, group);
    refill(this.#took, took, () => took);
    this.words = (inRounds ? tally : alone).filter(Boolean).join(" · ");
    this.showProgress(this.#report);
  }

  showProgress(report) {
    this.#report = report;
    const amount = report && (report.total ? `${Math.round((100 * report.done) / report.total)}%` : report.done);
    const words = [this.words, amount, report?.message?.slice(0, 80)].filter(Boolean).join(" · ");
    refill(this.#note, words, () => words);
  }

  /** A block logs nothing of its own, so its state is that of its steps. Between two of them it is still going. */
  sumUp(isGoing) {
    const state = mostUrgent((each) => this.members.some((member) => member.state === each));
    this.#setState(
      this.#group.counts.asking
        ? "asking"
        : isGoing && ["done", "reused", "unsent"].includes(state)
          ? "running"
          : state,
    );
  }

  #setState(state) {
    if (state === this.state) return;
    this.state = this.node.dataset.state = state;
    this.#mark.ariaLabel = STATE_WORDS[state];
  }

  #place(node) {
    this.body.insertBefore(node, this.body.querySelector(":scope > .steps, :scope > details"));
  }

  #toggle() {
    const { records } = this.#group;
    this.#choose(this.#chosen ?? records.find(({ state }) => state === this.state));
  }

  #choose(record) {
    this.#story?.node.remove();
    this.#story = null;
    this.#chosen = record === this.#chosen ? null : record;
    if (!this.holds) this.#head.ariaExpanded = String(Boolean(this.#chosen));
    if (this.#chosen) {
      const timeline = new Timeline(this.run.source, this.run.filesAt);
      const redo = el("div.redo", !this.key.startsWith("undo:") && redoButton(this.run, record.address));
      const node = el(
        "section.story",
        { "aria-label": `Step ${record.address}` },
        el("div.headline", el("h3", `Step ${record.address}`), el("span.took", tookOf(record.state, record))),
        timeline.node,
        redo,
      );
      this.#story = { node, timeline };
      this.#place(node);
    }
    this.showRecords(this.#group);
  }
}
