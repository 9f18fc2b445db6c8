"""Reads a GBNF grammar, to draw sentences from it and to ask whether it allows one."""

import math
import re
from functools import cache

TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\[(?:[^\]\\]|\\.)*\]|[\w-]+|\{\d+,\d+\}|[()|?*+]')
ESCAPE = re.compile(r"\\(x..|.)")
REPEATS = {"?": (0, 1), "*": (0, math.inf), "+": (1, math.inf)}
ALPHABET = [chr(code) for code in range(32, 127)] + list("é中“”")
# Only choices that can end within this many rules are taken.
DEEPEST = 18


class Grammar:
    def __init__(self, text):
        lines = (line.split(" ::= ", 1) for line in text.split("\n") if line)
        self.rules = {name: _choice(TOKEN.findall(body)[::-1]) for name, body in lines}
        self.heights = dict.fromkeys(self.rules, math.inf)
        while self.heights != (lower := {name: self._height(node) for name, node in self.rules.items()}):
            self.heights = lower

    def sample(self, random, node=("rule", "root"), depth=0):
        match node:
            case "text", text:
                return text
            case "class", pattern:
                return random.choice(_letters(pattern))
            case "rule", name:
                return self.sample(random, self.rules[name], depth + 1)
            case "all", parts:
                return "".join(self.sample(random, part, depth) for part in parts)
            case "any", parts:
                fitting = [part for part in parts if self._height(part) + depth <= DEEPEST]
                return self.sample(random, random.choice(fitting or [min(parts, key=self._height)]), depth)
            case "repeat", part, least, most:
                more = random.choice([0, 0, 0, 1, 1]) if self._height(part) + depth <= DEEPEST else 0
                return "".join(self.sample(random, part, depth) for _ in range(min(least + more, most)))

    def allows(self, sentence):
        @cache
        def ends(node, start):
            match node:
                case "text", text:
                    return {start + len(text)} if sentence.startswith(text, start) else set()
                case "class", pattern:
                    return {start + 1} if re.match(pattern, sentence[start : start + 1]) else set()
                case "rule", name:
                    return ends(self.rules[name], start)
                case "any", parts:
                    return {end for part in parts for end in ends(part, start)}
                case "all", parts:
                    places = {start}
                    for part in parts:
                        places = {end for place in places for end in ends(part, place)}
                    return places
                case "repeat", part, least, most:
                    places, found, times = {start}, set(), 0
                    while places and times <= most:
                        found |= places if times >= least else set()
                        places, times = {end for place in places for end in ends(part, place)}, times + 1
                    return found

        return len(sentence) in ends(("rule", "root"), 0)

    def _height(self, node):
        match node:
            case "class", pattern if not _letters(pattern):
                return math.inf
            case "rule", name:
                return self.heights[name] + 1
            case "all", parts:
                return max(map(self._height, parts), default=0)
            case "any", parts:
                return min(map(self._height, parts))
            case "repeat", part, least, _ if least:
                return self._height(part)
        return 0


@cache
def _letters(pattern):
    return [letter for letter in ALPHABET if re.match(pattern, letter)]


def _choice(tokens):
    choices = [[]]
    while tokens and (token := tokens.pop()) != ")":
        parts = choices[-1]
        if token == "|":
            choices.append([])
        elif token == "(":
            parts.append(_choice(tokens))
        elif token in REPEATS or token[0] == "{":
            parts.append(("repeat", parts.pop(), *(REPEATS.get(token) or map(int, token[1:-1].split(",")))))
        elif token[0] == '"':
            parts.append(("text", ESCAPE.sub(_unescaped, token[1:-1])))
        else:
            parts.append(("class" if token[0] == "[" else "rule", token))
    return "any", tuple(("all", tuple(parts)) for parts in choices)


def _unescaped(found):
    return chr(int(found[1][1:], 16)) if len(found[1]) == 3 else {"n": "\n"}.get(found[1], found[1])
