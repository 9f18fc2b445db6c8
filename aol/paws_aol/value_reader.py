"""Turns the values and conditions of one matched line into nodes."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, assert_never, cast

from paws_aol import expressions as ex
from paws_aol.expressions import CONSTANTS
from paws_aol.function_hints import hint_for
from paws_aol.functions import FUNCTIONS, SPELLINGS
from paws_aol.grammar import Mismatch, Syntax, kind, match, span
from paws_aol.insertions import is_reference, is_worth_inserting, with_plain_quotes
from paws_aol.outline import names_in
from paws_aol.plan import Binding, ToolName
from paws_aol.scanner import refuse_long_chain, scan_insertion
from paws_aol.source import LONGEST_CHAIN, Place, Report, excerpt
from paws_aol.texts import read_text
from paws_aol.units import read_number
from paws_aol.unparse import NEGATIONS

_DIGITS_AND_UNIT = re.compile(r"[-+.\w]+")
_LONGEST_INDEX = 18


class ValueReader:
    """Reads one line: `text` as written, `code` as scanned, and `offset` is its position in the plan."""

    def __init__(self, text: str, code: str, offset: int, report: Report, language: int) -> None:
        self._text = text
        self._code = code
        self._offset = offset
        self._report = report
        self._language = language
        self._in_json = False
        self._inserts_any_value = language > 1

    def place(self, syntax: Syntax) -> Place:
        return self._report.place(self._offset + span(syntax)[0])

    def problem(self, syntax: Syntax, code: str, message: str, hint: str) -> None:
        self._report.add(self._offset + span(syntax)[0], code, message, hint)

    def written(self, syntax: Syntax) -> str:
        start, end = span(syntax)
        return self._text[start:end]

    def binding(self, syntax: Syntax) -> Binding:
        name = self.written(syntax)
        if name.lower() in CONSTANTS:
            message = f"`{name}` is a value, so nothing could refer to this name."
            self.problem(syntax, "bad_name", message, "Choose another name.")
        return Binding(name, **self.place(syntax))

    def tool(self, syntax: Syntax) -> ToolName:
        extension, _, tool = self.written(syntax).partition(".")
        return ToolName(extension, tool, **self.place(syntax))

    def plain_text(self, syntax: Syntax) -> str:
        """A text in which braces insert nothing."""
        return "".join(map(str, read_text(self.written(syntax), None, in_json=self._in_json)))

    def text(self, syntax: Syntax, depth: int = 0) -> ex.Text:
        return self._read_text(self.written(syntax), self._offset + span(syntax)[0], depth)

    def _read_text(self, written: str, offset: int, depth: int) -> ex.Text:
        plain: list[ex.PlainBraces] = []

        def insert(inside: str, position: int, any_value: bool) -> ex.Value | None:
            if not any_value:
                return self._reference(inside, offset + position, depth)
            if not self._inserts_any_value:
                return None
            insertion = self._insertion(inside, offset + position, depth)
            if insertion is None:
                plain.append(ex.PlainBraces(inside, **self._report.place(offset + position)))
            return insertion

        parts = read_text(written, insert, in_json=self._in_json)
        return ex.Text(parts, tuple(plain), **self._report.place(offset))

    @contextmanager
    def references_only(self) -> Iterator[None]:
        """For a text in which other braces are plain, as they all were in version 1."""
        before, self._inserts_any_value = self._inserts_any_value, False
        yield
        self._inserts_any_value = before

    def number(self, syntax: Syntax) -> ex.Number:
        start, end = span(syntax)
        # A number and its unit may stand on two lines of a list, with a comment between them.
        words = _DIGITS_AND_UNIT.finditer(self._code, start, end)
        written = " ".join(self._text[word.start() : word.end()] for word in words)
        value = read_number(written)
        if value is None:
            hint = "Use a number below 1e308, or put it in quotes to keep it as text."
            self.problem(syntax, "bad_number", f"`{excerpt(written)}` is too large or too long for a number.", hint)
        return ex.Number(1 if value is None else value, written, **self.place(syntax))

    def pairs(self, pairs: Iterable[Syntax], depth: int = 0) -> tuple[ex.Pair, ...]:
        return tuple(self.pair(pair, depth) for pair in pairs)

    def pair(self, syntax: Syntax, depth: int = 0) -> ex.Pair:
        name = self.written(syntax.key) if syntax.key else self.plain_text(syntax.text)
        return ex.Pair(name, self.value(syntax.value, depth), **self.place(syntax))

    def optional(self, syntax: Syntax | None) -> ex.Value | None:
        return None if syntax is None else self.value(syntax)

    def value(self, syntax: Syntax, depth: int = 0) -> ex.Value:
        if getattr(syntax, "lone", None):
            return self._atom(syntax.lone, depth)
        operands = syntax.operands
        depth += len(operands)
        total = self._sum(operands, depth)
        if not getattr(syntax, "condition", None):
            return total
        condition = self.condition(syntax.condition, depth=depth)
        return ex.Choice(total, condition, self.value(syntax.otherwise, depth), **self.place(syntax))

    def _sum(self, operands: list[Syntax], depth: int) -> ex.Value:
        # Each term is a product, with the sign that comes before it.
        terms: list[tuple[Any, ex.Value]] = [("+", self._operand(operands[0], depth))]
        for index in range(1, len(operands)):
            operator: Any = self._code[span(operands[index - 1])[1] : span(operands[index])[0]].strip()
            right = self._operand(operands[index], depth)
            if operator in "+-":
                terms.append((operator, right))
            else:
                sign, left = terms.pop()
                terms.append((sign, self._arithmetic(operator, left, right)))
        total = terms[0][1]
        for sign, term in terms[1:]:
            total = self._arithmetic(sign, total, term)
        return total

    def _arithmetic(self, operator: Any, left: ex.Value, right: ex.Value) -> ex.Arithmetic:
        return ex.Arithmetic(operator, left, right, line=left.line, column=left.column, language=self._language)

    def condition(self, syntax: Syntax, *, in_check: bool = False, depth: int = 0) -> ex.Condition:
        alternatives = [
            _joined("and", [self._test(test, in_check, depth) for test in conjunction.tests])
            for conjunction in syntax.alternatives
        ]
        return _joined("or", alternatives)

    def _operand(self, syntax: Syntax, depth: int) -> ex.Value:
        depth += len(syntax.prefixes) + len(syntax.members)
        if depth > LONGEST_CHAIN:
            refuse_long_chain(self._offset + span(syntax)[0], self._report)
        value = self._atom(syntax.atom, depth)
        for member in syntax.members:
            value = ex.Member(value, self._key(member, depth), **self.place(syntax.atom))
        for prefix in reversed(syntax.prefixes):
            value = self._prefixed(prefix, value, depth)
        return value

    def _prefixed(self, prefix: Syntax, value: ex.Value, depth: int) -> ex.Apply:
        if kind(prefix) == "Item":
            n = self.value(prefix.position, depth) if prefix.position else self._atom(prefix.position_name, depth)
            return ex.Apply("item", (n, value), **self.place(prefix))
        return self._apply(prefix, (value,))

    def _apply(self, syntax: Syntax, arguments: tuple[ex.Value, ...]) -> ex.Apply:
        written = self.written(syntax.function).lower()
        name = SPELLINGS.get(written, written)
        function = FUNCTIONS.get(name)
        if function is None:
            self.problem(syntax, "unknown_function", f"There is no function `{excerpt(name)}`.", hint_for(name))
        elif not function.fewest_arguments <= len(arguments) <= len(function.parameters):
            message = f"`{name}` cannot take {len(arguments)} argument{'s' * (len(arguments) != 1)}."
            self.problem(syntax, "wrong_arguments", message, f"Write `{function.signature}`. {function.help}")
        return ex.Apply(name, arguments, **self.place(syntax))

    def _key(self, member: Syntax, depth: int) -> str | int | ex.Value:
        if member.value:
            key = self.value(member.value, depth)
            if isinstance(key, ex.Number) and key.value < 0:
                hint = "Positions between [ ] count from 0. For the last item, write `last of x`."
                self.problem(member.value, "syntax_error", "A position cannot be negative.", hint)
            return key
        if not member.index:
            return self.written(member.key) if member.key else self.plain_text(member.text)
        digits = self.written(member.index)
        if len(digits) > _LONGEST_INDEX:
            self.problem(member.index, "bad_number", "No list has so many items.", "Use a smaller position.")
        return int(digits[:_LONGEST_INDEX])

    def _atom(self, syntax: Syntax, depth: int) -> ex.Value:
        rule = cast(Literal["Text", "Number", "Apply", "Name", "List", "Record", "Group"], kind(syntax))
        match rule:
            case "Text":
                return self.text(syntax, depth)
            case "Number":
                return self.number(syntax)
            case "Name":
                name = self.written(syntax)
                if name.lower() in CONSTANTS:
                    null = name.lower() == "null" and self._language > 1
                    return ex.Constant(CONSTANTS[name.lower()], null, **self.place(syntax))
                return ex.Name(name, **self.place(syntax))
            case "Apply":
                return self._apply(syntax, tuple(self.value(argument, depth) for argument in syntax.arguments))
            case "List":
                items = tuple(self.value(item, depth) for item in syntax.items)
                return (
                    self._list_from(syntax, items, depth) if syntax.source else ex.ListOf(items, **self.place(syntax))
                )
            case "Record":
                return self._record(syntax, depth)
            case "Group":
                return self.value(syntax.value, depth)
            case _:
                assert_never(rule)

    def _list_from(self, syntax: Syntax, items: tuple[ex.Value, ...], depth: int) -> ex.ListFrom:
        source = syntax.source
        if len(items) != 1:
            hint = "For several, make a record: `[{a: x.a, b: x.b} FOR EACH x IN list]`."
            self.problem(source, "syntax_error", "One value stands before FOR EACH.", hint)
        item, over = self.binding(source.item).name, self.value(source.over, depth)
        condition = source.condition and self.condition(source.condition, depth=depth)
        numbered = source.numbered and self.binding(source.numbered).name
        return ex.ListFrom(items[0] if items else over, item, over, condition, numbered, **self.place(syntax))

    def _record(self, syntax: Syntax, depth: int) -> ex.RecordOf:
        outer = self._in_json
        self._in_json = outer or is_json_with_escapes(self.written(syntax))
        record = ex.RecordOf(self.pairs(syntax.pairs, depth), **self.place(syntax))
        self._in_json = outer
        return record

    def _reference(self, inside: str, offset: int, depth: int) -> ex.Value | None:
        first, *fields = inside.split(".")
        if len(fields) < LONGEST_CHAIN - depth and all(word.isidentifier() for word in (first, *fields)):
            value: ex.Value = ex.Name(first, **self._report.place(offset))
            for key in fields:
                value = ex.Member(value, key, line=value.line, column=value.column)
            return None if first.lower() in CONSTANTS else value
        inside = inside.replace('\\"', '"')
        code, syntax = self._match_insertion(inside)
        if syntax is None or not is_reference(syntax):
            return None
        return ValueReader(inside, code, offset, self._report, self._language).value(syntax, depth)

    def _insertion(self, inside: str, offset: int, depth: int) -> ex.Insertion | None:
        source, trial = with_plain_quotes(inside), self._report.trial()
        code, syntax = self._match_insertion(source)
        if syntax is None:
            return None
        value = ValueReader(source, code, offset, trial, self._language).value(syntax, depth)
        if trial.diagnostics or not is_worth_inserting(value, source):
            return None
        with self.references_only():
            otherwise = self._read_text(f'"{{{inside}}}"', offset - 2, depth)
        return ex.Insertion(
            value, tuple(dict.fromkeys(names_in(value))), inside, otherwise, **self._report.place(offset)
        )

    def _match_insertion(self, inside: str) -> tuple[str, Syntax | None]:
        code = scan_insertion(inside, self._language) or ""
        syntax = match("insertion", code) if code else None
        return code, None if isinstance(syntax, Mismatch) else syntax

    def _test(self, syntax: Syntax, in_check: bool, depth: int) -> ex.Condition:
        if syntax.group:
            return self.condition(syntax.group, in_check=in_check, depth=depth)
        subject, predicate, place = self.value(syntax.subject, depth), syntax.predicate, self.place(syntax)
        if predicate is None:
            return ex.IsTrue(subject, **place)
        if kind(predicate) == "Satisfies":
            return self._satisfies(syntax, subject, in_check)
        negated = bool(predicate.negated)
        if kind(predicate) == "Exists":
            return ex.Quality("exists", subject, negated, **place)
        if predicate.other:
            words = " ".join((predicate.relation or "is").lower().split())
            relation: Any = next((name for name, negation in NEGATIONS.items() if negation == words), words)
            other = self.value(predicate.other, depth)
            return ex.Compare(relation, subject, other, negated, language=self._language, **place)
        if predicate.low:
            low, high = self.value(predicate.low, depth), self.value(predicate.high, depth)
            return ex.Between(subject, low, high, negated, language=self._language, **place)
        if predicate.format:
            return ex.HasFormat(subject, self.written(predicate.format).lstrip(".").lower(), negated, **place)
        return ex.Quality(predicate.quality.lower(), subject, negated, **place)

    def _satisfies(self, test: Syntax, subject: ex.Value, in_check: bool) -> ex.Satisfies:
        syntax = test.predicate
        if not in_check:
            hint = "Ask the judge in a step's CHECK, and let a remedy such as `skip` decide what follows."
            self.problem(syntax, "satisfies_outside_check", "`satisfies` can stand only in a CHECK.", hint)
        criterion = self.value(syntax.criterion)
        if syntax.confidence is None:
            return ex.Satisfies(subject, criterion, **self.place(test))
        confidence = self.number(syntax.confidence).value
        if not 0 <= confidence <= 1:
            message = "A confidence lies between 0 and 1."
            self.problem(syntax.confidence, "bad_number", message, "For 70%, write `with confidence 0.7`.")
        return ex.Satisfies(subject, criterion, float(confidence), **self.place(test))


def is_json_with_escapes(written: str) -> bool:
    """A record that is strict JSON keeps JSON's escapes. Elsewhere `\\b` and `\\r` belong to paths and patterns."""
    if "\\" not in written:
        return False
    try:
        json.loads(written)
    except ValueError:
        return False
    return True


def _joined(word: Literal["and", "or"], parts: list[ex.Condition]) -> ex.Condition:
    first = parts[0]
    return first if len(parts) == 1 else ex.Joined(word, tuple(parts), line=first.line, column=first.column)
