// Open questions. A card stays as it is while its question is open, so that nothing typed into it is lost.
import { showAol } from "./aol.js";
import { acting, confirming, problemLine } from "./controls.js";
import { formFor, wordsFor } from "./decisions.js";
import { arrange, counted, el, fill, folded, refill } from "./dom.js";
import { showDiagnostics } from "./events.js";
import { showFields, showText } from "./values.js";

const HEADINGS = {
  approval: "Approval needed",
  input: "An answer is needed",
  escalation: "A step needs help",
  in_doubt: "Did this call happen?",
  plan: "A plan is needed",
  limit: "A limit is reached",
};
const SAID_IN_THE_MESSAGE = [
  "line",
  "attempt",
  "code",
  "error",
  "tool",
  "reasons",
  "subject",
  "schema",
  "draft",
  "unit",
  "limit",
  "used",
];

function about({ show, arguments: given, aol, brief, diagnostics, ...others }, files) {
  const rest = Object.fromEntries(Object.entries(others).filter(([name]) => !SAID_IN_THE_MESSAGE.includes(name)));
  return [
    [show, rest].map((fields) => Object.keys(fields ?? {}).length > 0 && showFields(fields, files)),
    Object.keys(given ?? {}).length > 0 && [el("h3", "Arguments"), showFields(given, files)],
    aol && showAol(aol),
    showDiagnostics(diagnostics),
    brief && folded("The brief: the language and the tools", () => showText(brief)),
  ];
}

function controls(question, run) {
  const problem = problemLine();
  const form = el("div.form");
  const send = (decision, more) => run.answer([question.question_id], { decision, ...more });
  const submit = (words, decision, fields) =>
    acting("button.primary", words, problem, () => send(decision, fields.read()));
  // Where there is one thing to do besides rejecting, its fields are open from the start.
  const [first, ...others] = question.options;
  const leading = others.length === 1 && formFor(question, first)?.(run.currentPlan());

  const buttons = question.options.map((decision) => {
    const words = wordsFor(question, decision);
    const makeFields = formFor(question, decision);
    const selector = decision === first && decision !== "reject" ? "button.primary" : "button";
    if (!makeFields) return acting(selector, words, problem, () => send(decision));
    if (leading && decision === first) return submit(words, decision, leading);
    let nodes;
    const button = el(selector, { "aria-expanded": "false" }, words);
    button.addEventListener("click", () => {
      const fields = nodes ? null : makeFields(run.currentPlan());
      nodes ??= [
        fields.nodes,
        el("div", submit(decision === "reject" ? "Reject and cancel the run" : "Send", decision, fields)),
      ];
      unfold(button, nodes);
    });
    return button;
  });

  function unfold(chosen, nodes) {
    const opening = chosen.ariaExpanded === "false";
    for (const button of buttons) if (button.ariaExpanded) button.ariaExpanded = String(opening && button === chosen);
    fill(form, opening && nodes)
      .querySelector("textarea, input, select")
      ?.focus();
    fill(problem);
  }
  return [leading && el("div.form", leading.nodes), el("div.buttons", buttons), form, problem];
}

function card(question, run, status) {
  const { question_id: id, kind, step, message, details, human_only } = question;
  const forAPerson = human_only && !run.source.isHuman;
  const where = [step && !step.includes("+") && `Step ${step}`, id].filter(Boolean).join(" · ");
  const elsewhere = el(
    "p.quiet",
    "Only you can release this, and not from here. Run ",
    el("code", `paws approve ${status.run_id} ${id}`),
    " or ",
    el("code", "paws ui"),
    " in a terminal.",
  );
  return el(
    "article.question",
    { "data-question": id, tabindex: -1, "aria-label": `${HEADINGS[kind]}: ${where}` },
    el("div.headline", el("h2", HEADINGS[kind]), el("span.quiet", where)),
    el("p.message.text", message),
    about(details, run.filesAt(status.last_event)),
    status.cut?.some(({ what }) => what === `details of ${id}`) &&
      el("p.problem", "Only part of this fits here. The page, `paws ui`, shows all of it."),
    forAPerson && elsewhere,
    controls(forAPerson ? { ...question, options: ["reject"] } : question, run),
  );
}

export class Questions {
  #cards = new Map();
  #list = el("div.cards");
  #footer = el("div.buttons");
  node = el("section.questions", { "aria-label": "Open questions", hidden: true }, this.#list, this.#footer);

  constructor(run) {
    this.run = run;
  }

  /** True if the card that had the focus has gone. */
  show(status) {
    const hadFocus = this.#list.contains(document.activeElement);
    const { questions, open_questions } = status;
    this.#cards = new Map(
      questions.map((each) => [each.question_id, this.#cards.get(each.question_id) ?? card(each, this.run, status)]),
    );
    arrange(this.#list, [...this.#cards.values()]);
    this.node.hidden = !questions.length;
    const approvals = questions
      .filter((each) => each.kind === "approval" && !each.human_only)
      .map((each) => each.question_id);
    const unshown = open_questions - questions.length;
    refill(this.#footer, [approvals, unshown], () => [
      approvals.length > 1 &&
        confirming(`Approve all ${approvals.length}`, `This approves ${approvals.join(", ")}.`, "Approve them", () =>
          this.run.answer(approvals, { decision: "approve" }),
        ),
      unshown > 0 && el("span.quiet", `${counted(unshown, "more question")} will follow these.`),
    ]);
    return hadFocus && !this.#list.contains(document.activeElement);
  }

  focus(id) {
    const node = this.#cards.get(id) ?? this.#list.firstElementChild;
    node?.focus();
    return Boolean(node);
  }
}
