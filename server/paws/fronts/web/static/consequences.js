// Actions that reach beyond the page. Each says which calls it will make before it can be confirmed.
import { confirming } from "./controls.js";
import { counted, el } from "./dom.js";
import { showCalls } from "./values.js";

/** What cancelling, or rejecting, would do. A fault in finding out must not keep anybody from stopping a run. */
export async function whatCancellingDoes({ source, status }) {
  const undos = await source.undos?.().catch(() => null);
  const isGoing = status.state !== "waiting" || status.active.length > 0;
  const going =
    isGoing && "Calls in flight are given up, and a step that finishes meanwhile is undone too if it has an UNDO. ";
  if (!undos) return el("p", going, "Each finished step that has an UNDO is undone. The others stay done.");
  if (!undos.length) return el("p", going, "So far there is nothing to undo: what the run has done stays done.");
  const count = counted(undos.length, "UNDO call");
  return [el("p", going, `PAWS then makes ${count}, in this order. All else stays done.`), showCalls(undos)];
}

export function cancelButton(run) {
  const cancel = () => run.source.cancel().finally(run.refresh);
  return confirming("Cancel run", () => whatCancellingDoes(run), "Cancel the run", cancel);
}

export function showWarning(warning) {
  return el("p.callout.text", { "data-state": "asking" }, el("strong", "Warning: "), warning);
}

/** The calls that a dry run held back, and how far it could see. */
export function showEffects(
  { state, effects, effects_total, effects_complete, passed, error, questions },
  canDownload,
) {
  const stop = error?.message ?? questions[0]?.message;
  const isWhole = state === "succeeded" && effects_complete;
  const why = state !== "succeeded" && stop;
  const approvals = [...new Set(passed.filter(({ kind }) => kind === "approval").map(({ message }) => message))];
  const count = counted(effects_total, "call");
  return [
    el(
      "p",
      effects_total
        ? `A real run makes ${count} with an effect outside its own folder:`
        : isWhole && "A real run makes no call with an effect outside its own folder.",
    ),
    effects_total > 0 && showCalls(effects, canDownload && "effects"),
    approvals.length > 0 && el("p.quiet.text", "On the way it asks: ", approvals.join(" · ")),
    !isWhole &&
      el(
        "p.callout.text",
        { "data-state": "asking" },
        "The dry run did not reach the end, so a real run may do more. ",
        why,
      ),
  ];
}

export function redoButton(run, address) {
  const { source } = run;
  async function explain(signal) {
    const trial = await source.tryRedo(address, signal);
    return [
      el(
        "p",
        "A new run makes this step again, and whatever else cannot be reused.",
        !run.hasEnded && " It takes over from this run, which then ends.",
      ),
      showEffects(trial),
      trial.warnings.map(showWarning),
    ];
  }
  const redo = async () => source.open(await source.rerun([address]));
  return !run.status.dry_run && confirming("Redo this step", explain, "Start the new run", redo);
}

export function forRealButton({ source }) {
  const explain = () => el("p", "A new run asks for its approvals, and then makes the calls that are listed here.");
  return confirming("Run it for real", explain, "Start the real run", async () => source.open(await source.rerun([])));
}
