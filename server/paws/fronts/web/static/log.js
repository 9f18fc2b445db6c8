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
const UNSHOWN = new Set(["PROGRESS", "INHERITED", "FILES_NOTED", "TOKENS_USED"]);
const OF_THE_PLANNER = new Set(["PLANNER_PROMPT", "PLANNER_DRAFT", "REPLAN_STARTED"]);
const ENDS_ALL_STEPS = new Set(["RUN_ENDING", "RUN_SUCCEEDED", "RUN_FAILED", "RUN_CANCELLED", "PLAN_REVISED"]);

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

  constructor({ plan, outline }) {
    this.aol = plan?.aol ?? "";
    this.outline = outline;
  }

  record(address) {
    if (!this.records.has(address)) this.records.set(address, { address, key: keyOf(address), seqs: [], files: [] });
    return this.records.get(address);
  }

  move(record, state) {
    if (!this.groups.has(record.key)) this.groups.set(record.key, { records: [], counts: {} });
    const { records, counts } = this.groups.get(record.key);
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

  #read({ seq, type, step, payload }) {
    if (ENDS_ALL_STEPS.has(type) || type === "RUN_RELEASED") this.#interrupt(type);
    if (type === "STATE_ZERO") this.origin = payload;
    if (type === "STATE_ZERO" || type === "PLAN_READY") this.versions = [new Version(payload)];
    else if (type === "PLAN_REVISED") this.versions.push(new Version(payload));
    else if (OF_THE_PLANNER.has(type)) this.planning.push(seq);
    else if (type === "ANSWER" || type === "QUESTION_WITHDRAWN") this.#answered(seq, payload);
    else if (step && !UNSHOWN.has(type)) this.#atStep(this.current.record(step), seq, type, payload);
  }

  #atStep(record, seq, type, payload) {
    const state = type === "PLAN_STOPPED" ? (payload.error ? "failed" : "done") : STATE_AFTER[type];
    record.seqs.push(seq);
    for (const name of ["attempt", "description", "reused"]) record[name] = payload[name] ?? record[name];
    if (payload.files?.length) Object.assign(record, { files: payload.files, filesSeq: seq });
    if (type === "QUESTION") this.#asked.set(payload.question_id, record);
    if (state ?? record.state) this.current.move(record, state ?? record.state);
  }

  #answered(seq, { question_id }) {
    const record = this.#asked.get(question_id);
    record?.seqs.push(seq);
    if (record?.state === "asking") this.current.move(record, "running");
  }

  #interrupt(type) {
    for (const record of [...this.current.unfinished]) {
      if (type === "RUN_RELEASED" && record.state === "asking") continue;
      this.current.move(record, type === "RUN_SUCCEEDED" ? "done" : "stopped");
    }
  }
}
