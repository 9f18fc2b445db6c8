// Small parts that several views share.
import { el, fill, refill } from "./dom.js";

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

export function badge(runState) {
  const [state, words] = RUN_STATES[runState];
  return el("span.badge", { "data-state": state }, el("span.mark"), words);
}

export function meter({ done, total }, runState) {
  return el("progress", {
    max: total || 1,
    value: done,
    "aria-label": "Steps done",
    "data-state": RUN_STATES[runState][0],
  });
}

export function stepsDone({ done, total }) {
  return `${done.toLocaleString("en")} of ${total.toLocaleString("en")} steps`;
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

/** A button that says what will follow, and asks again. An embedding host may forbid the browser's own dialogs. */
export function confirming(words, consequence, yes, action) {
  const node = el("div.confirming");
  const first = el("button", { onclick: ask }, words);
  const back = () => fill(node, first).firstChild.focus();
  function ask() {
    const problem = problemLine();
    const no = el("button", { onclick: back }, "Go back");
    fill(node, el("span", consequence), acting("button.primary", yes, problem, action), no, problem);
    no.focus();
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
