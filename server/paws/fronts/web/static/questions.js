// Open questions. A card stays as it is while its question is open, so that nothing typed into it is lost.
import { acting, confirming, problemLine } from "./controls.js";
import { answerForm, formFor, roundsForm, usualDecision } from "./decisions.js";
import { arrange, counted, el, fill, refill } from "./dom.js";
import { Draft } from "./drafts.js";
import { headingOf, messageOf, showDetails, wordsFor } from "./question-text.js";
import { moment } from "./times.js";

function controls(question, run) {
  const draft = new Draft(run.status.run_id, question.question_id);
  const [problem, form] = [problemLine(), el("div.form")];
  const usual = usualDecision(question);
  const leading = question.options.includes(usual) && usual === "answer" && answerForm(question, draft);
  const rounds = roundsForm(question, draft);
  const [forms, unfolding] = [new Map(), new Map()];

  function sender(selector, words, decision, fields) {
    return acting(selector, words, problem, async () => {
      await run.answer([question.question_id], { decision, ...rounds?.read(), ...fields?.read?.() });
      draft.discard();
    });
  }

  async function build(decision) {
    const fields = await formFor(question, decision)(question, draft, run);
    const send = sender(
      fields.isWeighty ? "button.weighty" : "button.primary",
      fields.send ?? "Send",
      decision,
      fields,
    );
    const nodes = [fields.nodes, el("div", send)];
    // A form keeps what was typed into it. A warning is made afresh, since the run may have gone on.
    if (fields.read) forms.set(decision, nodes);
    return nodes;
  }

  async function unfold(decision) {
    for (const [each, button] of unfolding) button.ariaExpanded = String(each === decision);
    draft.set("unfolded", decision);
    fill(form);
    const nodes = decision && (forms.get(decision) ?? (await build(decision)));
    if (draft.get("unfolded") === decision) fill(form, nodes).dataset.decision = decision;
  }

  const buttons = question.options.map((decision) => {
    const words = wordsFor(question, decision);
    if (decision === usual) return sender("button.primary", words, decision, leading || null);
    if (!formFor(question, decision)) return sender("button", words, decision);
    const button = acting("button", words, problem, async () => {
      await unfold(button.ariaExpanded === "true" ? null : decision);
      form.querySelector("textarea, input, select")?.focus();
      form.scrollIntoView({ block: "nearest" });
    });
    button.ariaExpanded = "false";
    unfolding.set(decision, button);
    return button;
  });
  if (unfolding.has(draft.get("unfolded")))
    unfold(draft.get("unfolded")).catch((error) => fill(problem, error.message));
  return [el("div.form", leading && leading.nodes, rounds?.nodes), el("div.buttons.decisions", buttons), form, problem];
}

function card(question, run, status) {
  const { question_id: id, step, human_only } = question;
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
    { "data-question": id, tabindex: -1, "aria-label": `${headingOf(question)}: ${where}` },
    el("div.headline", el("h2", headingOf(question)), el("span.quiet", where)),
    el("p.message.text", messageOf(question)),
    question.details.expires &&
      el("p.help", "It waits until ", moment(question.details.expires), ". No answer never counts as a yes."),
    // The buttons stay in view only within this part, so that they never cover the question itself.
    el(
      "div.form",
      showDetails(question, run.filesAt(status.last_event)),
      status.cut?.some(({ what }) => what === `details of ${id}`) &&
        el("p.problem", "Only part of this fits here. The page, `paws ui`, shows all of it."),
      forAPerson && elsewhere,
      controls(forAPerson ? { ...question, options: ["reject"] } : question, run),
    ),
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
      .filter((each) => each.kind === "approval" && !each.human_only && !each.options.includes("skip"))
      .map((each) => each.question_id);
    const unshown = open_questions - questions.length;
    refill(this.#footer, [approvals, unshown], () => [
      approvals.length > 1 &&
        confirming(
          `Approve all ${approvals.length}`,
          () => el("p", `This approves ${approvals.join(", ")}.`),
          "Approve them",
          () => this.run.answer(approvals, { decision: "approve" }),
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
