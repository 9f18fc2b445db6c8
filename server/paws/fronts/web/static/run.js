// One run, live. The page and the MCP App both show this, each with its own `source`:
//   news(after), events(seqs), effects(runId), answer(ids, answer), cancel(), rerun(redo), tryRedo(address, signal),
//   open(runId), isHuman, pollMs(state), and fileUrl(path, version), which gives nothing for a file that is out of reach.
// Only the page's has resume(), undos(), offspring(), hasPlanner(), markdown(path), href(runId), againHref and canDownload.
import { forRealButton, showEffects } from "./consequences.js";
import { keepCalling } from "./controls.js";
import { el, fill, refill } from "./dom.js";
import { Timeline } from "./events.js";
import { Log } from "./log.js";
import { PlanView } from "./plan.js";
import { Questions } from "./questions.js";
import { RunHeader } from "./run-header.js";
import { filesOf, showFields } from "./values.js";

const ENDED = ["succeeded", "failed", "cancelled"];
const CUT_SHORT = /\[cut: [\d,]+ characters in all\]$/; // as a tool's reply marks a long plan

export class RunView {
  status = null;
  #log = new Log();
  #header = new RunHeader(this);
  #effects = el("section.effects", { "aria-label": "Effects" });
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
    const plan = el("section", el("div.headline", el("h2", "Plan"), this.#versions), this.#planHolder);
    fill(this.#content, this.#header.nodes, this.questions.node, this.#effects, this.#results, plan, this.#planner);
    const notice = el("p.notice", { role: "alert" });
    this.node = el("div", notice, this.#content);
    this.refresh = keepCalling(() => this.#fetchNews(), notice, signal);
  }

  filesAt = (seq) => filesOf(this.status.workspace, this.source, seq);

  get hasEnded() {
    return ENDED.includes(this.status.state);
  }

  currentPlan() {
    const { aol } = this.#log.current;
    return CUT_SHORT.test(aol) ? "" : aol;
  }

  async answer(ids, answer) {
    await this.source.answer(ids, answer).finally(this.refresh);
  }

  async #fetchNews() {
    const { status, events, stalled } = await this.source.news(this.#log.last);
    if (this.signal.aborted) return Infinity;
    this.#log.add(events);
    const latest = status ?? this.status;
    // A run that is queued behind others of its trigger is active at no step.
    this.status = { ...latest, stalled, queued: latest.active.some(({ step }) => !step) };
    this.#header.show(this.status, this.#log);
    if (stalled) this.#log.abandon();
    if (status || stalled) this.#show(this.status);
    if (events.length && this.#log.last < this.status.last_event) return 0;
    if (!this.hasEnded) return this.source.pollMs(this.status.state);
    if (this.status.dry_run) await this.#showEffects();
    return Infinity;
  }

  #show(status) {
    const { state, results, dry_run } = status;
    this.#content.hidden = false;
    this.node.dataset.runState = state;
    refill(this.#results, this.hasEnded, () => {
      const heading = el("h2", dry_run ? "Results, as far as a dry run knows them" : "Results");
      return Object.keys(results).length > 0 && [heading, showFields(results, this.filesAt(status.last_event))];
    });
    // A question may offer the plan for editing, so it waits until the last revision has been read.
    const caughtUp = this.#log.last >= status.last_event;
    if (caughtUp && this.questions.show(status) && !this.questions.focus())
      this.#header.title.focus({ preventScroll: true });
    this.#showPlan();
    this.#planner.hidden = !this.#log.planning.length;
    this.planning.extend(this.#log.planning);
    if (caughtUp) this.onStatus(status);
  }

  async #showEffects() {
    if (this.#effects.firstChild) return;
    const trial = { ...this.status, effects: await this.source.effects(this.status.run_id) };
    const forReal = trial.state === "succeeded" && forRealButton(this);
    fill(
      this.#effects,
      el("h2", "What it would do"),
      el("div.form", showEffects(trial, this.source.canDownload), forReal),
    );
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
    this.#plan.update(this.status, version === current);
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
