// The list's filters. They stand in the address, so that Back, a reload and a bookmark all keep them.
import { call } from "./api.js";
import { el } from "./dom.js";

const STATES = {
  "": "Any state",
  waiting: "Waiting for you",
  running: "Running or interrupted",
  succeeded: "Succeeded",
  failed: "Failed",
  cancelled: "Cancelled",
};

/** The start of a day in the reader's zone, in seconds. */
function startOf(date, daysLater = 0) {
  const start = new Date(`${date}T00:00`);
  return start.setDate(start.getDate() + daysLater) / 1000;
}

export function runFilters(place, onChange) {
  const option = (value, words = value) => el("option", { value }, words);
  const chosen = place.get("workflow");
  const controls = {
    search: el("input", { type: "search", placeholder: "Search", "aria-label": "Search" }),
    state: el(
      "select",
      { "aria-label": "State" },
      Object.entries(STATES).map((each) => option(...each)),
    ),
    workflow: el("select", { "aria-label": "Workflow" }, option("", "Any workflow"), chosen && option(chosen)),
    from: el("input", { type: "date" }),
    to: el("input", { type: "date" }),
  };
  const { search, state, workflow, from, to } = controls;
  for (const [name, control] of Object.entries(controls)) control.value = place.get(name) ?? "";
  // The list itself says so if the server is away.
  call("titles").then(
    (titles) => workflow.append(...titles.filter((each) => each !== chosen).map((each) => option(each))),
    () => {},
  );

  const filled = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  function changed() {
    const values = Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value]));
    history.replaceState(history.state, "", `#${filled(values)}`);
    onChange();
  }
  const dates = [el("label", "From ", from), el("label", "To ", to)];
  return {
    node: el("div.filters", { role: "search", oninput: changed }, search, state, workflow, dates),
    query: () =>
      filled({
        words: search.value.trim(),
        state: state.value,
        title: workflow.value,
        since: from.value && startOf(from.value),
        until: to.value && startOf(to.value, 1),
      }),
  };
}
