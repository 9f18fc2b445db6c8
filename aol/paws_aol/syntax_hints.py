"""Says in plain words why a line does not match the grammar, and what was probably meant."""

import re
import unicodedata

from paws_aol.grammar import Mismatch, Section
from paws_aol.scanner import QUOTES, ScannedLine
from paws_aol.source import Report, excerpt
from paws_schemas.nearest import nearest

_TESTS = (
    "Conditions use is, is not, is at least, is at most, is more than, is less than, is between, is one of, "
    "is empty, is a number (or text, list, record), is a png file, contains, does not contain, "
    "starts with, ends with, matches, exists, `and` and `or`."
)
_REMEDIES = (
    "Write `IF validation fails THEN`, `IF the call fails THEN` or `IF it fails THEN`, and on that line one remedy: "
    '`retry 3 times after 30 seconds with name: value`, `use other.tool`, `replan`, `skip`, `stop "reason"` '
    "or `ask the user`."
)
_CHOICE = "Write `(a IF condition OTHERWISE b)`."
_FORMS = {
    "STEP": "Write `Step 1: description`, with a number and a colon.",
    "USE": "Write `USE extension.tool`, and its arguments on the next line, after WITH.",
    "RUN": 'Write `RUN "other.aol"`. To call a tool, write `USE extension.tool`.',
    "WITH": "Write `WITH name: value, name: value`, with text in double quotes.",
    "SAVE": "Write `SAVE AS name`, with one word of letters, digits and underscores.",
    "READ": 'Write `READ AS list`, or record, number, text, date, boolean or reply. A list takes `, EMPTY IF "words"`.',
    "ANSWERED": "Write `ANSWERED AT address`, with a value that was set from `answer_address`.",
    "CHECK": _TESTS,
    "TIMEOUT": "Write it like `TIMEOUT 20 minutes`.",
    "NEEDS": "Write `NEEDS APPROVAL`.",
    "UNDO": "Write `UNDO USING extension.tool WITH name: value` on one line.",
    "SAFE": "Write `SAFE TO REPEAT`.",
    "IF": f"Write `IF condition THEN`, with its steps on the lines below and then END. {_TESTS}",
    "OTHERWISE": "Write `OTHERWISE` or `OTHERWISE IF condition THEN`, with its steps on the lines below.",
    "FOR": "Write `FOR EACH name IN list`, optionally with `, NUMBERED i` and `, 4 AT A TIME`.",
    "REPEAT": "Write `REPEAT 3 TIMES`, `REPEAT UP TO 3 TIMES` or `REPEAT UP TO 2 hours`; UNTIL has a line of its own.",
    "IN": "Write `IN PARALLEL`.",
    "CARRY": "Write `CARRY name STARTING WITH first, THEN next`.",
    "COLLECT": "Write `COLLECT value AS name`, optionally with `IF condition`.",
    "UNTIL": _TESTS,
    "END": "Write END alone on its line.",
    "SET": "Write `SET name TO value`, with text in double quotes.",
    "APPROVE": 'Write `APPROVE "question"`.',
    "ASK": 'Write `ASK "question"`, and `SAVE AS name` below it.',
    "SHOW": "Write `SHOW value, value`.",
    "WAIT": "Write it like `WAIT 10 minutes` or `WAIT UNTIL today + 1 day + 9 hours`.",
    "STOP": 'Write `STOP "reason"`.',
    "FINISH": "Write FINISH alone on its line. Results go in RESULT lines at the end of the plan.",
    "RESULT": "Write `RESULT name: value, name: value`.",
}
_SECTION_FORMS: dict[Section, str] = {
    "top": 'A plan starts with `WORKFLOW "title"` or with the heading PROVIDER. Start a remark with #.',
    "provider": "Under PROVIDER write `name: read-only` or `name: execute`, optionally with `, stateful` and "
    "`, credential NAME`; "
    "or a limit such as `LIMIT 600 calls`.",
    "inputs": 'Under USER INPUTS write `name: value`, `name: required` or `resource name: "file"`, '
    "with text in double quotes. After `required` may stand number, text, list, record, date or boolean.",
}
# Matched against the start of a line of WORKFLOW LOGIC.
_LINE_HINTS = (
    (r"else *if\b|elif\b", "Write `OTHERWISE IF condition THEN`."),
    (r"else\b", "Write OTHERWISE in place of ELSE."),
    (r"end[ _-]*(if|for|repeat|loop|parallel|while)", "Write END alone: it closes every kind of block."),
    (r"while\b|loop\b", "Write `REPEAT UP TO 10 TIMES`, the steps, `UNTIL condition` and END."),
    (r"(call|invoke|execute)\b", "To call a tool, write `USE extension.tool`."),
    (r"(return|output|results)\b", "Give results at the end of the plan, as `RESULT name: value`."),
    (r"(retry|on +(error|fail\w*))\b", _REMEDIES),
    (r"(let +)?\w+ *:?=(?!=)", "To name a value, write `SET name TO value`."),
    (r"step(?![a-z])", _FORMS["STEP"]),
    (r"([-*•>]|\d+[.)]) |\*\*", "Remove the Markdown marks: a line starts with its keyword."),
    (r"//|/\*|--", "Start a comment with #."),
    (r"(and|or)\b", "Keep a condition on one line, or put it in parentheses to go on over several."),
)
# Matched where the grammar got stuck.
_POSITION_HINTS = (
    (r"!=|<>|≠", "Write `is not`."),
    (r">=|≥", "Write `is at least`."),
    (r"<=|≤", "Write `is at most`."),
    (r"==|equals?\b|equal +to\b", "Write `is`."),
    (r">|(?<=greater )than\b|(?<=larger )than\b", "Write `is more than`."),
    (r"<|(?<=fewer )than\b|(?<=smaller )than\b", "Write `is less than`."),
    (r"(?<= is a file)|(?<= is a file )", "Write `exists`, or name a format, as in `is a png file`."),
    (r"&&", "Write `and`."),
    (r"\|\|", "Write `or`."),
    (r"['‘’`]", 'Put text in double quotes: "like this".'),
    (r"\$|\{\{|(?<=\{)\{", 'Write a name alone to use its value, or "{name}" to insert it into text.'),
    (r"//|/\*|(?<=/)[/*]", "Start a comment with #, and put links and paths in double quotes."),
    (r";", "Remove the semicolon, and give each clause a line of its own."),
    (r"(?<=\w)\(", "A function stands before its value, as in `lowercase(x)`, and a tool is called with USE."),
    (r"(?<=\w )\(", "Write a function's bracket right after its name, as in `round(x, 2)`."),
    (r"%|mod\b", "Write `remainder(a, b)`."),
    (r"\?\?", "Write `default(x, fallback)`."),
    (r"\?", _CHOICE),
    (r"(?<=\d )(months?|years?)\b", "Months differ in length. Write `add_months(time, 1)`."),
    (r"(ago|from +now)\b", "Write `today - 3 days` or `now + 2 hours`."),
    (r"(?<=\d )(ms|s|secs?|m|mins?|h|hrs?)\b", "The units of time are seconds, minutes, hours, days and weeks."),
    (r"(second|minute|hour|day|week)s?\b", "A unit follows a written number. With a name, write `n * 1 minute`."),
    (r"-[a-z_(]", "To change a value's sign, write `0 - value`."),
)
# Matched against the whole line up to where it got stuck, then a line break, then the rest.
_CONTEXT_HINTS = (
    (r"\bis +(not +)?(before|earlier)\b[ \n]", "Write `is less than`, which also orders times."),
    (r"\bis +(not +)?(after|later)\b[ \n]", "Write `is more than`, which also orders times."),
    (
        r"\bis +(not +)?in *\n|\b(if|check|until|and|or) +[\w.]+ *\n(not +)?in\b",
        "Write `x is one of list`, or `is not one of`.",
    ),
    (
        r"\bfor\b.*\[[^\]]*\nfor\b|\[.*\bfor\b.*\nfor\b",
        "Nest the lists: `flatten([[b FOR EACH b IN a.items] FOR EACH a IN list])`.",
    ),
    (r"\[[^\[\]{}]*\n:", "For a part of a list or text, write `slice(x, first, last)`, counting from 1."),
    (r"\w\([^(){}]*\n[:=]", 'Arguments have no names. Give them in order, as in `sort(rows, "total")`.'),
    (r"(\bto|[:(]) +if *\n|(?<!^if)\bif\b.*[^ ] *\n(then\b.*\b(else|otherwise)\b|[)\]}])", _CHOICE),
    (
        r"^(set|with|result)\b(?!.*\bif\b).*\n(is|contains)\b",
        "For true or false, write `(true IF condition OTHERWISE false)`.",
    ),
    (r"^(set|with|result)\b.*\n(or)\b", "For a fallback, write `default(x, fallback)`."),
    (r"^(set|with|result)\b(?!.*\[).*\nfor\b", "Put it in square brackets: `[value FOR EACH x IN list]`."),
    (r"\bfor\b.*\bif\b.*\n(otherwise|else)\b", "Choose before FOR EACH: `[(a IF c OTHERWISE b) FOR EACH x IN list]`."),
    (r"^set\b.*\bif\b.*\n$", _CHOICE),
)
_OWN_LINE = re.compile(r",? *(with|save +as|read +as|check|timeout|needs +approval|until|collect)\b", re.I)
_CONTEXT = 300
_WORD = re.compile(r"\w+|\S")


def explain(section: Section, line: ScannedLine, text: str, mismatch: Mismatch, report: Report) -> None:
    """`text` is the whole plan."""
    code, position = line.code, min(mismatch.position, len(line.code))
    if mismatch.too_deep:
        report.add(line.start, "too_deep", "This line is nested too deeply.", "Name its parts first, with SET.")
        return
    first = _word_at(code, 0)
    if section == "logic" and (first.upper() not in _FORMS or _line_hint(code)) and line.description is None:
        shown = excerpt(text[line.start : line.start + len(code)])
        hint = _line_hint(code) or _unknown_line_hint(code, first)
        report.add(line.start, "unknown_clause", f"`{shown}` is not a clause of AOL.", hint)
        return
    word = _word_at(code, position)
    if not word:
        message = "A value is missing at the end of this line." if mismatch.wants_value else "This line is incomplete."
    else:
        found = text[line.start + position : line.start + position + len(word)]
        shown = "A text" if word == '"' else _show(found)
        message = f"{shown} cannot start a value." if mismatch.wants_value else f"{shown} is not expected here."
    hint = _position_hint(section, code, position) or _form(section, code, first)
    report.add(line.start + position, "syntax_error", message, hint)


def explain_unclosed(offset: int, text: str, report: Report) -> None:
    if text[offset] not in QUOTES:
        closing = {"(": ")", "[": "]", "{": "}"}[text[offset]]
        report.add(offset, "unclosed_bracket", f"This `{text[offset]}` is never closed.", f"Add its `{closing}`.")
        return
    hint = (
        'Add the closing quote. Text over several lines goes between """ and """; '
        'inside text, write \\" for a quote and \\\\ for a last backslash.'
    )
    report.add(offset, "unclosed_text", "The text that starts here is never closed.", hint)


def _word_at(code: str, position: int) -> str:
    found = _WORD.match(code, position)
    return found.group() if found else ""


def _show(word: str) -> str:
    if len(word) == 1 and not (word.isascii() and word.isprintable()):
        return f"The character U+{ord(word):04X} ({unicodedata.name(word, 'unprintable').lower()})"
    return f"`{excerpt(word)}`"


def _line_hint(code: str) -> str:
    return next((hint for pattern, hint in _LINE_HINTS if re.match(pattern, code, re.I)), "")


def _unknown_line_hint(code: str, first: str) -> str:
    if re.match(r'([\w-]+|"_*") *:', code):
        return "If this is an argument, start the line with WITH, or end the line above with a comma."
    return nearest(first, _FORMS) or "Start the line with a keyword such as Step, USE, WITH or CHECK, or with #."


def _position_hint(section: Section, code: str, position: int) -> str:
    marked = f"{code[max(0, position - _CONTEXT) : position]}\n{code[position : position + _CONTEXT]}"
    for pattern, hint in _CONTEXT_HINTS:
        if section == "logic" and re.search(pattern, marked, re.I):
            return hint
    for pattern, hint in _POSITION_HINTS:
        if re.compile(pattern, re.I).match(code, position):
            return hint
    before = code[:position].lower()
    if code.startswith("=", position):
        if re.match(r"(check|until|otherwise|collect)\b|if\b(?!.*\bfails\b)", before):
            return "Write `is`."
        return _FORMS["SET"] if before.startswith("set ") else "Write `name: value`, with a colon."
    if section != "logic" or re.search(r"\bfails\b", before):
        return ""
    if clause := _OWN_LINE.match(code, position):
        return f"Put {clause[1].upper()} on a line of its own."
    if before.rstrip().endswith(" not") and not before.rstrip().endswith((" is not", " does not")):
        return "Write `x is false`, `x is not …` or `x does not …`."
    if before.rstrip().endswith(" then"):
        return "Put what follows THEN on the next line, and close the branch with END."
    return ""


def _form(section: Section, code: str, first: str) -> str:
    if section != "logic":
        return _SECTION_FORMS[section]
    return _REMEDIES if first.upper() == "IF" and re.search(r"\bfail", code, re.I) else _FORMS[first.upper()]
