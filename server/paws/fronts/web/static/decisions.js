// What each decision is called, and the fields that it takes.
import { el } from "./dom.js";

const WORDS = {
  approve: "Approve",
  reject: "Reject",
  answer: "Answer",
  retry: "Try again",
  skip: "Skip the step",
  replan: "Revise the plan",
};
const WORDS_BY_KIND = {
  approval: { replan: "Ask for changes" },
  escalation: { approve: "Keep the output", answer: "Give the output" },
  in_doubt: { retry: "It did not happen: call again", answer: "It happened" },
  plan: { replan: "Use this plan" },
  limit: { approve: "Allow as much again" },
};

export function wordsFor({ kind }, decision) {
  return WORDS_BY_KIND[kind]?.[decision] ?? WORDS[decision];
}

function field(label, control) {
  return el("label.field", el("span", label), control);
}

function textBox(text = "", rows = 2, selector = "textarea") {
  return Object.assign(el(selector, { rows, spellcheck: String(selector === "textarea") }), { value: text });
}

function fromJson(text, what) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${what} is not valid JSON: ${error.message}`);
  }
}

function valueForm({ kind }) {
  const box = textBox();
  const isJson = el("input", { type: "checkbox" });
  return {
    nodes: [
      field(kind === "input" ? "Your answer" : "The step's output", box),
      el("label.choice", isJson, "Read it as JSON: a number, list or record"),
    ],
    read: () => ({ value: isJson.checked ? fromJson(box.value, "The answer") : box.value || undefined }),
  };
}

/** Gives [control, read] for one field of a downstream server's form. */
function controlFor(name, spec) {
  const choices = spec.enum?.map((each) => ({ const: each })) ?? spec.oneOf;
  if (Array.isArray(choices)) {
    const options = choices.map((each) =>
      el("option", { selected: each.const === spec.default }, String(each.title ?? each.const)),
    );
    const select = el("select", el("option"), options);
    return [select, () => choices[select.selectedIndex - 1]?.const];
  }
  if (spec.type === "boolean") {
    const box = el("input", { type: "checkbox", checked: spec.default === true });
    return [box, () => box.checked];
  }
  const isText = (spec.type ?? "string") === "string";
  const input = el("input", {
    type: "text",
    value: isText ? spec.default : JSON.stringify(spec.default),
    placeholder: !isText && spec.type,
  });
  return [input, () => (input.value === "" ? undefined : isText ? input.value : fromJson(input.value, name))];
}

function schemaForm({ properties }) {
  const fields = Object.entries(properties ?? {}).map(([name, spec]) => [name, spec, ...controlFor(name, spec)]);
  return {
    nodes: fields.map(([name, spec, control]) =>
      field([spec.title ?? name, spec.description].filter(Boolean).join(": "), control),
    ),
    read: () => ({ value: Object.fromEntries(fields.map(([name, , , read]) => [name, read()])) }),
  };
}

function retryForm() {
  const [feedback, changes] = [textBox(), textBox("", 2, "textarea.code")];
  changes.placeholder = '{"seed": 2}';
  return {
    nodes: [
      field("What should be different? (optional)", feedback),
      field("Arguments to change, as JSON (optional)", changes),
    ],
    read: () => ({
      feedback: feedback.value || undefined,
      value: changes.value.trim() ? fromJson(changes.value, "The change") : undefined,
    }),
  };
}

function replanForm({ kind, details }, current) {
  const plan = textBox(details.draft ?? current, 12, "textarea.code");
  if (kind === "plan") return { nodes: field("The whole plan, in AOL", plan), read: () => ({ aol: plan.value }) };
  const feedback = textBox();
  return {
    nodes: [field("What should change?", feedback), field("Or edit the plan yourself", plan)],
    read: () => ({ feedback: feedback.value || undefined, aol: plan.value === current ? undefined : plan.value }),
  };
}

/** The schema is another server's, and a faulty one must not keep its question from being shown. */
function answerForm(question) {
  try {
    return question.details.schema ? schemaForm(question.details.schema) : valueForm(question);
  } catch {
    return valueForm(question);
  }
}

/**
 * For a decision that takes more than a click: a function from the current plan to `{nodes, read}`,
 * where `read` gives the rest of the answer.
 */
export function formFor(question, decision) {
  if (decision === "answer") return () => answerForm(question);
  if (decision === "retry" && question.kind === "escalation" && question.details.tool) return retryForm;
  if (decision === "replan") return (currentPlan) => replanForm(question, currentPlan);
  if (decision === "reject") return () => ({ nodes: el("p", "Rejecting cancels the whole run."), read: () => ({}) });
  return null;
}
