// Small parts that several views share.
import { counted, el, fill, refill } from "./dom.js";

const WHILE_HIDDEN_MS = 5000;
const LONGEST_AFTER_A_FAULT_MS = 30000;
const RUN_STATES = {
  planning: ["running", "Planning"],
  running: ["running", "Running"],
  waiting: ["asking", "Waiting for you"],
  succeeded: ["done", "Succeeded"],
  failed: ["failed", "Failed"],
  cancelled: ["stopped", "Cancelled"],
};

/** From a status or a row of the list, gives [look, words]. */
function standingOf({ state, stalled, queued, dry_run }) {
  if (stalled) return ["stopped", "Interrupted"];
  if (queued) return ["stopped", "Queued"];
  return dry_run && state === "succeeded" ? ["unsent", "Dry run ended"] : RUN_STATES[state];
}

export function badge(run) {
  const [state, words] = standingOf(run);
  return el("span.badge", { "data-state": state }, el("span.mark"), words);
}

export function meter(run) {
  const { done, total } = run.progress;
  return el("progress", { max: total || 1, value: done, "aria-label": "Steps done", "data-state": standingOf(run)[0] });
}

export function stepsDone({ done, total }) {
  return `${done.toLocaleString("en")} of ${counted(total, "step")}`;
}

/** A button that runs `action` once at a time, and shows in `problem` why it failed. */
export function acting(selector, words, problem, action) {
  const button = el(selector, words);
  button.addEventListener("click", async () => {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    fill(problem);
    try {
      await action();
    } catch (error) {
      fill(problem, error.message);
    } finally {
      button.ariaBusy = "false";
    }
  });
  return button;
}

export function problemLine() {
  return el("p.problem", { role: "alert" });
}

/**
 * A button that says what will follow, and asks again. An embedding host may forbid the browser's own dialogs.
 * `explain(signal)` may take time, and there is nothing to say yes to until it has.
 */
export function confirming(words, explain, yes, action) {
  const node = el("div.confirming");
  const first = el("button", { onclick: ask }, words);
  let asking;
  function back() {
    asking?.abort();
    fill(node, first).firstChild.focus();
  }
  async function ask() {
    asking = new AbortController();
    const [problem, told] = [problemLine(), el("div.form", el("p.quiet", "Finding out what this would do…"))];
    const no = el("button", { onclick: back }, "Go back");
    fill(node, el("div.consequence", { role: "group", "aria-label": words }, told, el("div.buttons", no), problem));
    no.focus();
    try {
      fill(told, await explain(asking.signal));
      no.after(acting("button.weighty", yes, problem, action));
    } catch (error) {
      fill(told);
      fill(problem, error.message);
    }
  }
  node.addEventListener("keydown", (event) => event.key === "Escape" && back());
  return fill(node, first);
}

/** Calls `tick` until `signal` aborts; it gives the milliseconds to the next call. The result calls it early. */
export function keepCalling(tick, notice, signal) {
  let faults = 0;
  let wake = () => {};
  let wanted = false;
  const soon = () => {
    wanted = true;
    wake();
  };
  document.addEventListener("visibilitychange", soon, { signal });
  (async () => {
    while (!signal.aborted) {
      let pause;
      wanted = false;
      try {
        pause = await tick();
        faults = 0;
        refill(notice, "", () => "");
      } catch (error) {
        pause = Math.min(1000 * 1.5 ** faults++, LONGEST_AFTER_A_FAULT_MS);
        refill(notice, error.message, () => error.message);
      }
      if (wanted || !pause) continue;
      await new Promise((resolve) => {
        wake = resolve;
        if (pause !== Infinity) setTimeout(resolve, document.hidden ? Math.max(pause, WHILE_HIDDEN_MS) : pause);
      });
    }
  })();
  return soon;
}
