import random
import re

from paws_aol.aol_parser import parse_plan
from paws_aol.checker.check import check_plan
from paws_aol.revision import consent_reasons
from paws_schemas.diagnostics import PlanError
from tests.support.catalogs import CATALOG
from tests.support.checking import ORDERS, plan_text

PLAN = plan_text(
    "IF the call fails THEN retry with seed+1\n"
    + ORDERS
    + """CHECK found.total is between 1 and most
Step 1: Each
FOR EACH order IN found.orders, NUMBERED n
CARRY sum STARTING WITH 0, THEN sum + order.id
Step 2: Only some
IF order.customer exists THEN
Step 3: Ask
APPROVE "Refund {order.id}?"
Step 4: Refund
USE shop.refund
WITH order_id: order.id, note: "for {order.customer.name}", seed: n
SAVE AS paid
UNDO USING shop.ship WITH tags: [paid.receipt], address: {city: "Oslo", floor: most}
IF it fails THEN skip with {receipt: feedback}
END
COLLECT paid AS payments IF paid exists
END
RESULT payments: payments, sum: sum, first: (first of payments).receipt""",
    inputs="most: 9",
)
VALUES = ["nothing", "[]", "{}", "[[most]]", '"x"', "-1.5", "found", "order", "paid", "sum", "first of []", "most / 0"]


def mutated(chance):
    lines = PLAN.split("\n")
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(3, len(lines))
        if chance.random() < 0.3:
            lines.insert(chance.randrange(5, len(lines)), lines.pop(at))
        elif words := re.findall(r"\b(?:found|order|paid|sum|most|payments|\d+)\b(?!:)", lines[at]):
            lines[at] = lines[at].replace(chance.choice(words), chance.choice(VALUES), 1)
    return "\n".join(lines)


def test_a_mutated_plan_gives_placed_diagnostics_and_never_a_crash():
    original, chance, refused = parse_plan(PLAN), random.Random(1), 0
    assert check_plan(original, CATALOG) == []
    for _ in range(300):
        text = mutated(chance)
        try:
            plan = parse_plan(text)
        except PlanError:
            continue
        found = check_plan(plan, CATALOG)
        refused += bool(found)
        assert all(each.hint and 1 < each.line <= text.count("\n") + 1 for each in found), text
        assert consent_reasons(plan, plan) == [], text
        assert all(reason.endswith(".") for reason in consent_reasons(original, plan))
    assert refused > 30
