// A question in a person's words: its heading, its message, what it is about, and the name of each decision.
import { showAol } from "./aol.js";
import { el, folded } from "./dom.js";
import { showFields, showText, showValue } from "./values.js";

/** In these tables, a question is looked up by its topic, or else by its kind. */
const HEADINGS = {
  approval: "Approval needed",
  input: "An answer is needed",
  task: "A task is waiting",
  escalation: "A step needs help",
  in_doubt: "Did this call happen?",
  plan: "A plan is needed",
  limit: "A limit is reached",
  consent: "Permission needed",
  repeats_effect: "This may have been done already",
  session_lost: "A session was lost",
  verdict: "Your judgement is needed",
};
const WORDS = {
  approve: "Approve",
  reject: "Reject",
  answer: "Answer",
  retry: "Try again",
  skip: "Skip the step",
  replan: "Revise the plan",
  always: "Always allow",
};
const OTHER_WORDS = {
  approval: { replan: "Ask for changes" },
  escalation: { approve: "Keep the output", answer: "Give the output" },
  in_doubt: { retry: "It did not happen: call again", answer: "It happened" },
  plan: { replan: "Write the plan myself" },
  limit: { approve: "Allow as much again" },
  consent: { approve: "Allow for this run" },
  verdict: { approve: "Yes, it does", retry: "No, it does not" },
  repeats_effect: { skip: "Do not repeat it", approve: "Repeat it" },
  session_lost: { retry: "Set it up again", approve: "Go on with a new one", reject: "Stop the run" },
  files_changed: { retry: "Make them again", approve: "Keep them as they are" },
};
export const ANSWERED = {
  approve: "approved",
  reject: "rejected",
  answer: "gave this",
  retry: "try again",
  skip: "skip it",
  replan: "change the plan",
  always: "always allow",
};
/** The engine ends some messages with directions for an agent. */
const FOR_A_PERSON = [
  [/ `approve` allows it for this run[^]*$/, ""],
  [/`skip` goes on with[^]*$/, "If you do not repeat it, the run goes on with what it gave then."],
  [/`approve` if it only prepared[^]*$/, "repeat it if it only prepared the session, and not if it changed something."],
  [/`retry` sets it up again, by ([^]*); `approve` goes on[^]*$/, "PAWS can set it up again, by $1."],
  [/Find out, then `retry`[^]*$/, "Look in that service to find out before you choose."],
  [/Write it in AOL from the brief[^]*$/, "Ask your agent to look at this run and write it, or write it yourself."],
];
const DECISION = new RegExp(`\`(${Object.keys(WORDS).join("|")})\``, "g");
const SAID_ELSEWHERE = new Set(
  "line attempt code error tool reasons schema draft unit limit used read_as expires changes reads_feedback".split(" "),
);

export function topicOf({ details }) {
  // A call that fails while its session is set up has the same code, and is an ordinary failure.
  if (details?.code === "session_lost" && details.tool) return undefined;
  if (details?.folders || details?.hosts) return "consent";
  return details?.criterion ? "verdict" : details?.code;
}

export function headingOf(question) {
  return HEADINGS[topicOf(question)] ?? HEADINGS[question.kind] ?? "A question";
}

export function wordsFor(question, decision) {
  return OTHER_WORDS[topicOf(question)]?.[decision] ?? OTHER_WORDS[question.kind]?.[decision] ?? WORDS[decision];
}

/** Decisions are called what their buttons are. A plan's own question, and a tool's error, stay word for word. */
export function messageOf(question) {
  const { kind, message = "", details } = question;
  if (kind === "input" || kind === "task" || details?.show) return message;
  const ending = FOR_A_PERSON.find(([directions]) => directions.test(message));
  const plain = ending ? message.replace(...ending) : message;
  const reworded = (text) => text.replace(DECISION, (_, decision) => `“${wordsFor(question, decision)}”`);
  return details?.error ? plain.split(details.error).map(reworded).join(details.error) : reworded(plain);
}

export function showDiagnostics(diagnostics = []) {
  const show = ({ line, severity, message, hint }) => el("li", `Line ${line}, ${severity}: ${message} ${hint ?? ""}`);
  return diagnostics.length > 0 && el("ul.diagnostics", diagnostics.filter((each) => each.message).map(show));
}

/** An argument of nothing is not sent. */
export function argumentsOf({ details }) {
  return Object.fromEntries(Object.entries(details?.arguments ?? {}).filter(([, value]) => value !== null));
}

function showNeeds({ folders = [], hosts = [], resource, resources = resource ? [resource] : [] }) {
  const needs = [
    ...resources.map((path) => ["Take a copy of", path]),
    ...folders.map(({ path, access }) => [access === "write" ? "Read and write in" : "Read in", path]),
    ...hosts.map((host) => ["Connect to", host]),
  ];
  return el(
    "dl.fields",
    needs.map(([words, place]) => el("div", el("dt", words), el("dd", el("code", place)))),
  );
}

export function showDetails(question, files) {
  if (topicOf(question) === "consent")
    return [
      showNeeds(question.details),
      question.options.includes("always") &&
        el("p.help", "If you always allow this, later runs may use all of these folders and hosts without asking."),
    ];
  const { show, arguments: given = {}, aol, brief, diagnostics, new_call, earlier, ...others } = question.details ?? {};
  const rest = Object.fromEntries(Object.entries(others).filter(([name]) => !SAID_ELSEWHERE.has(name)));
  const sent = question.kind === "escalation" ? argumentsOf(question) : given;
  return [
    [show, rest].map((fields) => Object.keys(fields ?? {}).length > 0 && showFields(fields, files)),
    Object.keys(sent).length > 0 && el("div.arguments", el("h3", "Arguments"), showFields(sent, files)),
    new_call &&
      el("div.arguments", el("h3", "The new call: ", el("code", new_call.tool)), showFields(new_call.arguments, files)),
    earlier?.output != null && el("div.arguments", el("h3", "What it gave then"), showValue(earlier.output, files)),
    aol && showAol(aol),
    showDiagnostics(diagnostics),
    brief && folded("The brief: the language and the tools", () => showText(brief)),
  ];
}
