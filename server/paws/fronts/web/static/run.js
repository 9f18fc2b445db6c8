// One run, live. The page and the MCP App both show this, each with its own `source`:
//   news(after), events(seqs), answer(ids, answer), cancel(), resume(), redo(address), open(runId),
//   isHuman, pollMs(state), and fileUrl(path, version), which gives nothing for a file that is out of reach.
import { acting, badge, confirming, keepCalling, meter, problemLine, stepsDone } from "./controls.js";
import { counted, el, fill, refill } from "./dom.js";
import { Timeline } from "./events.js";
import { Log } from "./log.js";
import { PlanView } from "./plan.js";
import { Questions } from "./questions.js";
import { filesOf, showFields } from "./values.js";

const ENDED = ["succeeded", "failed", "cancelled"];
const CUT_SHORT = /\[cut: [\d,]+ characters in all\]$/; // as a tool's reply marks a long plan
const STALLED_AFTER_MS = 6000; // a worker that was just started takes a moment to claim its run

export class RunView {
  #log = new Log();
  #status = null;
  #title = el("h1", { tabindex: -1 });
  #state = el("span", { role: "status" });
  #facts = el("span.facts");
  #actions = el("div.actions");
  #meter = el("div");
  #notes = el("div.notes");
  #stalled = el("div.notes");
  #stalledSince = Infinity;
  #results = el("section.results");
  #versions = el("div.versions", { role: "group", "aria-label": "Versions of the plan" });
  #planHolder = el("div");
  #plan = null;
  /** null follows the newest version. */
  #chosenVersion = null;
  #planner = el("section.planner", { hidden: true }, el("h2", "The planner's reasoning"));
  #content = el("div", { hidden: true });

  constructor(source, signal, onStatus = () => {}) {
    Object.assign(this, { source, signal, onStatus });
    this.questions = new Questions(this);
    this.planning = new Timeline(source, this.filesAt);
    this.#planner.append(this.planning.node);
    const header = el(
      "header.run",
      el("div.headline", this.#title, this.#actions),
      el("div.standing", this.#state, this.#facts),
      this.#meter,
    );
    const plan = el("section", el("div.headline", el("h2", "Plan"), this.#versions), this.#planHolder);
    fill(this.#content, header, this.#notes, this.#stalled, this.questions.node, this.#results, plan, this.#planner);
    const notice = el("p.notice", { role: "alert" });
    this.node = el("div", notice, this.#content);
    this.refresh = keepCalling(() => this.#fetchNews(), notice, signal);
  }

  filesAt = (seq) => filesOf(this.#status.workspace, this.source, seq);

  currentPlan() {
    const { aol } = this.#log.current;
    return CUT_SHORT.test(aol) ? "" : aol;
  }

  async answer(ids, answer) {
    await this.source.answer(ids, answer).finally(this.refresh);
  }

  async redo(address) {
    this.source.open(await this.source.redo(address));
  }

  async #fetchNews() {
    const { status, events, stalled } = await this.source.news(this.#log.last);
    if (this.signal.aborted) return Infinity;
    this.#log.add(events);
    if (status) this.#show(status);
    this.#showStalled(stalled);
    if (events.length && this.#log.last < this.#status.last_event) return 0;
    return ENDED.includes(this.#status.state) ? Infinity : this.source.pollMs(this.#status.state);
  }

  #show(status) {
    this.#status = status;
    const { state, progress, results } = status;
    const ended = ENDED.includes(state);
    this.#content.hidden = false;
    this.node.dataset.runState = state;
    refill(this.#title, status.title, () => status.title);
    refill(this.#state, [state, status.open_questions], () => [
      badge(state),
      status.open_questions > 0 && el("span", counted(status.open_questions, "question")),
    ]);
    refill(this.#facts, progress, () => [el("span", stepsDone(progress)), el("code", status.run_id)]);
    refill(this.#meter, [progress, state], () => meter(progress, state));
    const cancel = () => this.source.cancel().finally(this.refresh);
    refill(
      this.#actions,
      ended,
      () => !ended && confirming("Cancel run", "Calls in flight are given up.", "Cancel the run", cancel),
    );
    refill(this.#notes, [status.error, status.warnings, this.#log.last > 0], () => this.#notesOn(status));
    refill(
      this.#results,
      ended,
      () =>
        Object.keys(results).length > 0 && [el("h2", "Results"), showFields(results, this.filesAt(status.last_event))],
    );
    // A question may offer the plan for editing, so it waits until the last revision has been read.
    const caughtUp = this.#log.last >= status.last_event;
    if (caughtUp && this.questions.show(status) && !this.questions.focus()) this.#title.focus({ preventScroll: true });
    this.#showPlan();
    this.#planner.hidden = !this.#log.planning.length;
    this.planning.extend(this.#log.planning);
    if (caughtUp) this.onStatus(status);
  }

  #notesOn({ error, warnings, state }) {
    const { prompt, from_run } = this.#log.origin;
    const where = error?.step && !error.step.includes("+") ? `Step ${error.step}: ` : "";
    return [
      prompt && el("blockquote.text", prompt),
      from_run &&
        el("p.quiet", "Builds on ", el("button.link", { onclick: () => this.source.open(from_run) }, from_run)),
      error &&
        el("p.callout.text", { "data-state": state === "cancelled" ? "stopped" : "failed" }, where, error.message),
      warnings.map((warning) => el("p.callout.text", { "data-state": "asking" }, warning)),
    ];
  }

  #showStalled(stalled) {
    this.#stalledSince = stalled ? Math.min(this.#stalledSince, Date.now()) : Infinity;
    const shown = Date.now() - this.#stalledSince > STALLED_AFTER_MS;
    refill(this.#stalled, shown, () => {
      const problem = problemLine();
      const resume = acting("button", "Resume", problem, () => this.source.resume().finally(this.refresh));
      return (
        shown &&
        el("div.callout.buttons", { "data-state": "stopped" }, "No process is running this run.", resume, problem)
      );
    });
  }

  #showPlan() {
    const { versions, current } = this.#log;
    const version = this.#chosenVersion ?? current;
    if (this.#plan?.version !== version) {
      this.#plan = new PlanView(version, this);
      fill(
        this.#planHolder,
        !version.aol && !version.groups.size && el("p.quiet", "There is no plan yet."),
        this.#plan.node,
      );
    }
    this.#plan.update(this.#status, version === current);
    const choose = (chosen) => {
      this.#chosenVersion = chosen === this.#log.current ? null : chosen;
      this.#showPlan();
    };
    const button = (each, place) =>
      el("button", { onclick: () => choose(each) }, place ? `Revision ${place}` : "Original");
    refill(this.#versions, versions.length, () => versions.length > 1 && versions.map(button));
    [...this.#versions.children].forEach((each, place) => (each.ariaPressed = String(versions[place] === version)));
  }
}
