// The page: shows what the address names, which is `#run=…&question=…` or the list.
import { fetchRuns, sourceFor } from "./api.js";
import { fill } from "./dom.js";
import { runList } from "./run-list.js";
import { RunView } from "./run.js";
import { signIn } from "./session.js";

const main = document.querySelector("main");
let leaving = new AbortController();

function showRun(runId, question, signal) {
  const view = new RunView(sourceFor(runId), signal, (status) => {
    document.title = `${status.open_questions ? `(${status.open_questions}) ` : ""}${status.title} · PAWS`;
    if (question) view.questions.focus(question);
    question = null;
  });
  return view.node;
}

async function navigate() {
  if (location.hash.includes("token=")) await signIn();
  const place = new URLSearchParams(location.hash.slice(1));
  leaving.abort();
  leaving = new AbortController();
  document.title = "PAWS";
  const runId = place.get("run");
  fill(main, runId ? showRun(runId, place.get("question"), leaving.signal) : runList(fetchRuns, leaving.signal));
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener("hashchange", navigate);
await navigate();
