// A run's events, folded into the state of each step under each version of its plan. Nothing here touches the page.

const STATE_AFTER = {
  ACTION_START: "running",
  SUB_PLAN_START: "running",
  TIMER_SET: "running",
  SUCCESS: "done",
  SKIPPED: "skipped",
  FAILURE: "failed",
  IN_DOUBT: "failed",
  QUESTION: "asking",
};
const ENDS_THE_RUN = new Set(["RUN_SUCCEEDED", "RUN_FAILED", "RUN_CANCELLED"]);
const UNDO = /^undo:(.+?)(#\d+)?$/;
const UNSHOWN = new Set(["PROGRESS", "INHERITED", "FILES_NOTED", "TOKENS_USED"]);
const OF_THE_PLANNER = new Set(["PLANNER_PROMPT", "PLANNER_DRAFT", "PLANNER_LOOK", "REPLAN_STARTED"]);
const ENDS_ALL_STEPS = new Set([...ENDS_THE_RUN, "RUN_ENDING", "PLAN_REVISED"]);

function stateAfter(type, { error, reused, unsent }) {
  if (type === "PLAN_STOPPED") return error ? "failed" : "done";
  if (type === "SUCCESS" && (reused || unsent)) return reused ? "reused" : "unsent";
  return STATE_AFTER[type];
}

/** `4#2/3.1[7]` is a round of the step `4/3.1`. */
export function keyOf(address) {
  return address.replace(/\[\d+\]|#\d+/g, "");
}

const BY_NUMBER = new Intl.Collator("en", { numeric: true });

/** Rounds that run side by side start in nearly their order, so the place is sought from the end. */
function insertInOrder(records, record) {
  const before = records.findLastIndex(({ address }) => BY_NUMBER.compare(address, record.address) <= 0);
  records.splice(before + 1, 0, record);
}

/** One version of the plan. A record is a step at one address; a group is the records of one written step. */
class Version {
  records = new Map();
  groups = new Map();
  unfinished = new Set();
  changed = new Set();
  latestKey = "";

  constructor({ plan, outline, inputs, defaults = [] }) {
    this.aol = plan?.aol ?? "";
    Object.assign(this, { outline, inputs: inputs ?? plan?.inputs ?? {}, defaults });
  }

  record(address) {
    if (!this.records.has(address)) this.records.set(address, { address, key: keyOf(address), seqs: [], files: [] });
    return this.records.get(address);
  }

  move(record, state, time) {
    if (!this.groups.has(record.key)) this.groups.set(record.key, { records: [], counts: {} });
    const group = this.groups.get(record.key);
    const { records, counts } = group;
    if (time) {
      const now = Date.parse(time);
      if (record.latest) for (const each of [record, group]) each.spentMs = (each.spentMs ?? 0) + now - record.latest;
      record.latest = now;
    }
    if (record.state) counts[record.state] -= 1;
    else insertInOrder(records, record);
    counts[state] = (counts[state] ?? 0) + 1;
    record.state = state;
    this.unfinished[state === "running" || state === "asking" ? "add" : "delete"](record);
    this.changed.add(record.key);
    this.latestKey = record.key;
  }
}

export class Log {
  versions = [new Version({})];
  planning = [];
  origin = {};
  started = null;
  ended = null;
  last = 0;
  #asked = new Map();

  get current() {
    return this.versions.at(-1);
  }

  add(events) {
    for (const event of events) {
      if (event.seq > this.last) this.#read(event);
      this.last = Math.max(this.last, event.seq);
    }
  }

  #read(event) {
    const { seq, time, type, step, payload } = event;
    if (ENDS_ALL_STEPS.has(type) || type === "RUN_RELEASED") this.#interrupt(type);
    if (ENDS_THE_RUN.has(type)) this.ended = time;
    if (type === "STATE_ZERO") Object.assign(this, { origin: payload, started: time });
    if (type === "STATE_ZERO" || type === "PLAN_READY") this.versions = [new Version(payload)];
    else if (type === "PLAN_REVISED") this.versions.push(new Version(payload));
    else if (OF_THE_PLANNER.has(type)) this.planning.push(seq);
    else if (type === "ANSWER" || type === "QUESTION_WITHDRAWN") this.#answered(seq, payload);
    else if (step && !UNSHOWN.has(type)) this.#atStep(this.current.record(step), event);
  }

  #atStep(record, { seq, time, type, payload }) {
    const state = stateAfter(type, payload) ?? record.state;
    record.seqs.push(seq);
    for (const name of ["attempt", "description"]) record[name] = payload[name] ?? record[name];
    if (payload.files?.length) Object.assign(record, { files: payload.files, filesSeq: seq });
    if (type === "QUESTION") this.#asked.set(payload.question_id, record);
    if (state) this.current.move(record, state, time);
    if (state === "done" && UNDO.test(record.address)) this.#undone(record.address.match(UNDO)[1]);
  }

  /** A revision may have reused the step, or left it out, so every version that has it is told. */
  #undone(address) {
    for (const version of this.versions) {
      const record = version.records.get(address);
      if (record?.state === "done" || record?.state === "reused") version.move(record, "undone");
    }
  }

  #answered(seq, { question_id }) {
    const record = this.#asked.get(question_id);
    record?.seqs.push(seq);
    if (record?.state === "asking") this.current.move(record, "running");
  }

  /** A process that dies logs nothing, so its steps are stopped as if it had let the run go. */
  abandon() {
    this.#interrupt("RUN_RELEASED");
  }

  #interrupt(type) {
    for (const record of [...this.current.unfinished]) {
      if (type === "RUN_RELEASED" && record.state === "asking") continue;
      this.current.move(record, type === "RUN_SUCCEEDED" ? "done" : "stopped");
    }
  }
}
