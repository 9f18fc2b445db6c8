// One version of the plan as it was written. Only the steps that have news are touched.
import { showAol } from "./aol.js";
import { el, folded } from "./dom.js";
import { keyOf } from "./log.js";
import { StepView } from "./step.js";

const OF_THE_PLAN = "As the plan is written. The inputs that this run really has are at the top of the page.";
const OF_A_SUB_PLAN = "As the sub-plan is written. Open the step that runs it for the inputs that it was really given.";

export class PlanView {
  #steps = new Map();
  #blocksAround = new Map();
  #subPlans = new Map();
  #going = [];
  #reporting = [];
  #others = el("ol.steps");
  node = el("div.plan");

  constructor(version, run) {
    Object.assign(this, { version, run });
    if (version.outline) this.node.append(this.#build("", "", []));
    else if (version.aol) this.node.append(folded("The plan as written", () => showAol(version.aol)));
    this.node.append(this.#others);
    version.changed = new Set(version.groups.keys());
  }

  update(status, isCurrent) {
    const blocks = new Set(this.#going);
    for (const key of this.version.changed) {
      const step = this.#find(key);
      step.showRecords(this.version.groups.get(key));
      for (const block of this.#blocksAround.get(key) ?? []) blocks.add(block);
      if (step.holds) blocks.add(step);
    }
    this.version.changed.clear();
    const running = isCurrent && status.state === "running" && !status.stalled;
    this.#going = running ? (this.#blocksAround.get(this.version.latestKey) ?? []) : [];
    const depth = (block) => this.#blocksAround.get(block.key).length;
    for (const block of [...blocks].sort((a, b) => depth(b) - depth(a))) block.sumUp(this.#going.includes(block));
    this.#showProgress(running ? status.active : []);
  }

  #showProgress(active) {
    for (const step of this.#reporting.splice(0)) step.showProgress(null);
    for (const { step: address, progress } of active) {
      const step = progress && this.#steps.get(keyOf(address));
      if (!step) continue;
      step.showProgress(progress);
      this.#reporting.push(step);
    }
  }

  #build(path, prefix, outerBlocks) {
    const [{ text: header }, ...rows] = this.version.outline[path];
    const list = el("ol.steps");
    const lists = new Map();
    for (const row of rows) {
      const into = lists.get(row.within.at(-1)) ?? list;
      if (!row.label) {
        into.append(el("li.between", showAol(row.text)));
        continue;
      }
      const step = new StepView(prefix + row.label, row, this.run);
      const blocks = row.within.map((label) => this.#steps.get(prefix + label));
      this.#steps.set(step.key, step);
      this.#blocksAround.set(step.key, [...outerBlocks, ...blocks]);
      blocks.at(-1)?.members.push(step);
      into.append(step.node);
      if (row.holds) lists.set(row.label, step.body.appendChild(el("ol.steps")));
      if (row.runs) this.#offerSubPlan(step, row.runs);
    }
    return el(
      "div",
      header &&
        el(
          "div.header",
          folded("Rights and defaults", () => [el("p.help", path ? OF_A_SUB_PLAN : OF_THE_PLAN), showAol(header)]),
        ),
      list,
    );
  }

  /** Built on demand: plans that each run the next several times would otherwise multiply. */
  #offerSubPlan(step, path) {
    const node = el("details.sub-plan", el("summary", `Sub-plan ${path}`));
    const open = () => {
      if (!this.#subPlans.delete(step.key)) return;
      node.append(this.#build(path, `${step.key}/`, this.#blocksAround.get(step.key)));
      node.open = true;
    };
    node.addEventListener("toggle", open);
    this.#subPlans.set(step.key, open);
    step.body.append(node);
  }

  /** A step that the outline lacks, such as an UNDO call, is listed after it. */
  #find(key) {
    for (const { index } of key.matchAll(/\//g)) this.#subPlans.get(key.slice(0, index))?.();
    if (!this.#steps.has(key)) {
      const [{ description }] = this.version.groups.get(key).records;
      this.#steps.set(key, new StepView(key, { label: key, description }, this.run));
      this.#others.append(this.#steps.get(key).node);
    }
    return this.#steps.get(key);
  }
}
