// What each decision asks for, or warns of, before it is sent.
import { whatCancellingDoes } from "./consequences.js";
import { el, folded } from "./dom.js";
import { field, fieldFromSchema, labelled, textBox } from "./fields.js";
import { topicOf } from "./question-text.js";
import { retryForm } from "./retry-form.js";

const NO_PLANNER =
  "No planner model is set up, so PAWS cannot rewrite the plan from your words. The run will wait until you ask " +
  "your agent to look at it and make the change, or until you edit the plan yourself.";

function valueForm({ kind, details }, draft) {
  const isAsked = kind === "input" || kind === "task";
  const help = kind === "in_doubt" && "Leave it empty if you do not know it. The call is not made again.";
  const label = isAsked ? "Your answer" : "The step's output";
  const value = field({ name: "value", label, kind: details.read_as, required: isAsked, help }, draft);
  return { nodes: value.node, read: () => ({ value: value.read() }) };
}

function schemaForm(schema, draft) {
  if (!schema.properties) {
    const value = fieldFromSchema("value", schema, draft, { label: "Your answer" });
    return { nodes: value.node, read: () => ({ value: value.read() }) };
  }
  const fields = Object.entries(schema.properties).map(([name, each]) => [
    name,
    fieldFromSchema(name, each, draft, { required: schema.required?.includes(name) }),
  ]);
  return {
    nodes: fields.map(([, { node }]) => node),
    read: () => ({ value: Object.fromEntries(fields.map(([name, { read }]) => [name, read()])) }),
  };
}

/** The schema is another server's, and a faulty one must not keep its question from being shown. */
export function answerForm(question, draft) {
  try {
    return question.details.schema ? schemaForm(question.details.schema, draft) : valueForm(question, draft);
  } catch {
    return valueForm(question, draft);
  }
}

async function replanForm({ kind, details }, draft, run) {
  const current = run.currentPlan();
  const plan = draft.bind("plan", textBox(details.draft ?? current, "textarea.code.whole-plan"));
  const inAol = "Plans are written in AOL, the language of PAWS. It is checked before it is used.";
  if (kind === "plan") {
    const read = () => ({ aol: plan.value.trim() ? plan.value : refuse("Write the plan first.") });
    return { nodes: labelled("The whole plan, in AOL", plan, inAol), read, send: "Use this plan" };
  }
  const feedback = field({ name: "wishes", label: "What should change?", kind: "text" }, draft);
  const editor = labelled("Or edit the plan yourself", plan, inAol);
  const hasPlanner = await run.source.hasPlanner?.();
  return {
    nodes: [
      hasPlanner === false && el("p.callout", { "data-state": "asking" }, NO_PLANNER),
      feedback.node,
      hasPlanner && plan.value === current ? folded("Edit the plan's text instead", () => editor) : editor,
    ],
    read() {
      const answer = { feedback: feedback.read(), aol: plan.value === current ? undefined : plan.value };
      const isEmpty = kind === "approval" && !answer.feedback && !answer.aol;
      return isEmpty ? refuse("Say what should change, or edit the plan.") : answer;
    },
  };
}

function refuse(message) {
  throw new Error(message);
}

async function rejectForm(question, draft, run) {
  const nodes = [el("p", "Rejecting cancels the whole run."), await whatCancellingDoes(run)];
  return { nodes, send: "Reject and cancel the run", isWeighty: true };
}

function objectionForm(question, draft) {
  const help = "The check then fails for this reason, and the plan goes on as it would after a judge's no.";
  const reason = field({ name: "reason", label: "What is wrong with it?", kind: "text", help }, draft);
  return { nodes: reason.node, read: () => ({ verdict: false, feedback: reason.read() }) };
}

/** The engine takes one answer to a repeat for all such rounds. Here that must be chosen, since it may pay each twice. */
export function roundsForm(question, draft) {
  if (topicOf(question) !== "repeats_effect" || !question.step.includes("[")) return null;
  const label = "Give the same answer for every such round of this step";
  const forAll = field({ name: "for all", label, kind: "boolean", value: false }, draft);
  return { nodes: forAll.node, read: () => (forAll.read() ? {} : { value: "once" }) };
}

function newSessionForm({ details }) {
  const nodes = el(
    "p",
    "The next calls go to ",
    el("code", details.extension),
    " with no login, page or selection, so they may act on the wrong thing.",
  );
  return { nodes, send: "Go on without setting it up", isWeighty: true };
}

function callAgainForm({ details }) {
  const nodes = el(
    "p",
    el("code", details.tool),
    " is called again. If the first call did go through, it takes effect twice.",
  );
  return { nodes, send: "Call it again", isWeighty: true };
}

/**
 * For a decision that takes more than a click: a function of (question, draft, run) that gives, now or later,
 * `{nodes, read, send, isWeighty}`. `read` gives the rest of the answer, and `send` is the words on its button.
 */
export function formFor(question, decision) {
  const { kind, details } = question;
  if (decision === "retry" && topicOf(question) === "verdict") return objectionForm;
  if (decision === "retry" && kind === "in_doubt") return callAgainForm;
  if (decision === "approve" && topicOf(question) === "repeats_effect") return callAgainForm;
  if (decision === "approve" && topicOf(question) === "session_lost") return newSessionForm;
  if (decision === "retry" && kind === "escalation" && details.tool) return retryForm;
  return { answer: answerForm, replan: replanForm, reject: rejectForm }[decision];
}

/** The one decision to stand out: only what the plan itself asks for. Nothing that repeats, spends or allows does. */
export function usualDecision({ kind, details, human_only }) {
  if (kind === "input" || kind === "task") return "answer";
  return kind === "approval" && details.show && !human_only ? "approve" : null;
}
