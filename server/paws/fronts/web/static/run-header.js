// The top of a run: its name and state, its times, where it came from, what it was given, and what went wrong.
import { cancelButton, showWarning } from "./consequences.js";
import { acting, badge, meter, problemLine, stepsDone } from "./controls.js";
import { counted, el, fill, refill } from "./dom.js";
import { moment, took } from "./times.js";
import { showFields, uploadedAs } from "./values.js";

export class RunHeader {
  title = el("h1", { tabindex: -1 });
  #actions = el("div.actions");
  #state = el("span", { role: "status" });
  #facts = el("span.facts");
  #meter = el("div");
  #times = el("p.quiet.times");
  #origin = el("div.origin");
  #offspring = el("p.quiet.origin");
  #notes = el("div.notes");
  #stalled = el("div.notes");
  #inputs = el("section.inputs", { "aria-label": "Inputs" });
  nodes = [
    el(
      "header.run",
      el("div.headline", this.title, this.#actions),
      el("div.standing", this.#state, this.#facts),
      this.#meter,
      el("div.history", this.#times, this.#origin, this.#offspring),
    ),
    this.#notes,
    this.#stalled,
    this.#inputs,
  ];

  constructor(run) {
    this.run = run;
  }

  show(status, log) {
    const { state, progress, open_questions, stalled, warnings } = status;
    refill(this.title, status.title, () => status.title);
    refill(this.#state, [state, open_questions, stalled, status.queued], () => [
      badge(status),
      open_questions > 0 && el("span", counted(open_questions, "question")),
    ]);
    refill(this.#facts, [progress, status.reused_steps], () => [
      el(
        "span",
        stepsDone(progress),
        status.reused_steps > 0 && `, ${status.reused_steps.toLocaleString("en")} reused`,
      ),
      el("code", status.run_id),
    ]);
    refill(this.#meter, [progress, state, stalled], () => meter(status));
    refill(this.#times, [log.started, log.ended], () => timesOf(log));
    refill(this.#actions, [this.run.hasEnded, Boolean(log.current.aol)], () => this.#actionsOn(log));
    refill(this.#origin, log.started, () => this.#originOf(log.origin));
    refill(this.#notes, [status.error, warnings, status.successor], () => this.#notesOn(status));
    refill(this.#stalled, Boolean(stalled), () => stalled && this.#resumer());
    refill(this.#inputs, [log.versions.length, log.current.aol], () => this.#inputsOf(log.current));
    if (this.#offspring.state !== state) this.#showOffspring((this.#offspring.state = state));
  }

  #link(runId) {
    const { href, open } = this.run.source;
    return href ? el("a", { href: href(runId) }, runId) : el("button.link", { onclick: () => open(runId) }, runId);
  }

  #actionsOn(log) {
    if (!this.run.hasEnded) return cancelButton(this.run);
    const href = log.current.aol && this.run.source.againHref;
    return href && el("a.button", { href }, "Run again");
  }

  #originOf({ prompt, from_run, redo, trigger }) {
    return [
      from_run && el("p.quiet", "Builds on ", this.#link(from_run), redo?.length > 0 && `, to redo ${redo.join(", ")}`),
      trigger &&
        el(
          "p.quiet",
          "Started by the trigger ",
          this.run.source.href ? el("a", { href: "#triggers" }, trigger) : trigger,
        ),
      prompt && el("blockquote.text", prompt),
    ];
  }

  async #showOffspring() {
    const runs = (await this.run.source.offspring?.().catch(() => null)) ?? [];
    const show = (run, place) => [
      place > 0 && ", ",
      this.#link(run.run_id),
      ` (${run.dry_run ? "dry run" : run.state})`,
    ];
    fill(this.#offspring, runs.length > 0 && ["Runs made from this one: ", runs.map(show)]);
  }

  #notesOn({ error, warnings, state, successor, dry_run }) {
    const where = error?.step && !error.step.includes("+") ? `Step ${error.step}: ` : "";
    const callout = (look, ...content) => el("p.callout.text", { "data-state": look }, content);
    return [
      dry_run &&
        callout(
          "unsent",
          el("strong", "This is a dry run. "),
          "It reads, and works in its own folder. Other calls are listed, and not sent.",
        ),
      successor
        ? callout("stopped", "This run was taken over by ", this.#link(successor), ", and nothing was undone.")
        : error && callout(state === "cancelled" ? "stopped" : "failed", where, error.message),
      warnings.map(showWarning),
    ];
  }

  #resumer() {
    const problem = problemLine();
    const resume = acting("button", "Resume", problem, () => this.run.source.resume().finally(this.run.refresh));
    return el("div.callout.buttons", { "data-state": "stopped" }, "No process is running this run.", resume, problem);
  }

  #inputsOf({ inputs, defaults }) {
    const plain = (value) => (uploadedAs(value) ? `${uploadedAs(value)} (uploaded)` : value);
    const named = Object.entries(inputs).map(([name, value]) => [
      defaults.includes(name) ? `${name} (default)` : name,
      Array.isArray(value) ? value.map(plain) : plain(value),
    ]);
    return (
      named.length > 0 && [
        el("h2", "Inputs"),
        el("div.given", { tabindex: 0 }, showFields(Object.fromEntries(named), null, 2)),
      ]
    );
  }
}

function timesOf({ started, ended }) {
  return (
    started && [
      "Started ",
      moment(started),
      ended && [" · ended ", moment(ended, started), ` · ${took(started, ended)}`],
    ]
  );
}
