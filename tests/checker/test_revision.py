import re

import pytest

from paws_aol.aol_parser import parse_plan
from paws_aol.revision import consent_reasons

HEAD = """PROVIDER
shop: read-only
mail: execute, credential KEY
LIMIT 50 calls
USER INPUTS
least: 3
WORKFLOW LOGIC
"""
LIST = "Step 1: List\nUSE shop.list\nWITH page: 1\nSAVE AS found\nCHECK count of found is at least least\n"
ASK = 'Step 2: Ask\nAPPROVE "Send?"\nSHOW found\n'
SEND = "Step 3: Send\nUSE mail.send\nWITH body: found\n"
PURGE = "Step 4: Purge\nUSE mail.purge\nNEEDS APPROVAL\n"
PLAN = HEAD + LIST + ASK + SEND + PURGE
CHECK = "CHECK count of found is at least least\n"


def changed(old, new):
    assert old in PLAN
    return PLAN.replace(old, new)


def inside(head, steps):
    return f"Step 9: Block\n{head}\n{steps}END\n"


def reasons(new, old=PLAN):
    return consent_reasons(parse_plan(old), parse_plan(new))


@pytest.mark.parametrize(
    "new",
    [
        PLAN,
        re.sub(r"Step (\d): \w+", lambda step: f"Step {5 - int(step[1])}: Reworded", PLAN),
        changed("page: 1", "page: 2"),
        changed("shop.list", "shop.search"),
        changed("mail.send", "mail.send_later"),
        changed("mail: execute, credential KEY", "mail: read-only"),
        changed("LIMIT 50 calls", "LIMIT 40 calls\nLIMIT 1 hour"),
        changed(CHECK, "CHECK found is a list and count of found is at least least\nIF it fails THEN retry\n"),
        changed(LIST, "Step 0: Log in\nUSE shop.login\n" + LIST),
        changed(SEND, inside("FOR EACH one IN found", SEND)),
        changed(SEND, SEND + "NEEDS APPROVAL\n"),
    ],
)
def test_a_repair_that_keeps_every_safeguard_needs_no_consent(new):
    assert reasons(new) == []


@pytest.mark.parametrize(
    ("new", "said"),
    [
        (changed("LIMIT", "web: read-only\nLIMIT"), "adds `web: read-only` to PROVIDER"),
        (changed("shop: read-only", "shop: execute"), "widens `shop`"),
        (changed("KEY", "KEY, OTHER"), "adds the credential `OTHER`"),
        (changed("50 calls", "51 calls"), "raises the LIMIT of 50 calls to 51"),
        (changed("50 calls", "5 tokens"), "removes the LIMIT of 50 calls"),
        (changed(CHECK, ""), "`CHECK count of found is at least least` of step 1"),
        (changed("at least least", "at least least or true"), "drops, changes or moves `CHECK"),
        (changed(CHECK, "").replace(SEND, SEND + CHECK), "drops, changes or moves `CHECK"),
        (changed("least: 3", "least: 0"), "changes `least`"),
        (changed(CHECK, CHECK + "IF validation fails THEN skip with found\n"), "goes on with `found`"),
        (changed(LIST, inside("IF false THEN", LIST)), "CHECK of step 1 where it need not run"),
        (
            changed(
                LIST, "Step 8: Real\nUSE shop.list\nWITH page: 1\nSAVE AS real\n" + LIST.replace("page: 1", "p: 0")
            ),
            "drops, changes or moves `CHECK",
        ),
        (changed(ASK, ""), 'drops or changes `APPROVE "Send?"` of step 2'),
        (changed("SHOW found", "SHOW 1"), "drops or changes `APPROVE"),
        (changed(ASK + SEND, SEND + ASK), "lets step 3 run without waiting"),
        (changed(ASK + SEND, inside("IN PARALLEL", ASK + SEND)), "lets step 3 run without waiting"),
        (changed(ASK, inside("IF false THEN", ASK)), "where it need not run"),
        (changed(ASK, inside("FOR EACH x IN []", ASK)), "where it need not run"),
        (changed(ASK, "Step 8: Early\nUSE mail.send\nWITH body: 1\n" + ASK), "lets a call to `mail.send` run"),
        (changed(CHECK, CHECK + "UNDO USING mail.send\n"), "lets a call to `mail.send` run"),
        (changed("NEEDS APPROVAL\n", ""), "NEEDS APPROVAL of step 4"),
        (changed("NEEDS APPROVAL\n", "").replace(SEND, SEND + "NEEDS APPROVAL\n"), "NEEDS APPROVAL of step 4"),
        (PLAN + "Step 5: Again\nUSE mail.purge\n", "adds a call to `mail.purge` without the approval"),
        (changed(PURGE, "FINISH\n" + PURGE), "where it need not run"),
        (changed(SEND, SEND + "SAFE TO REPEAT\n"), "marks `mail.send` in step 3 as SAFE TO REPEAT"),
    ],
)
def test_a_wider_right_or_a_weaker_safeguard_needs_consent(new, said):
    (reason,) = reasons(new)
    assert said in reason


def test_safe_to_repeat_does_not_pass_to_another_tool():
    old = changed(SEND, SEND + "SAFE TO REPEAT\n")
    assert reasons(old.replace("body: found", "body: 1"), old) == []
    assert len(reasons(old.replace("mail.send", "mail.blast"), old)) == 1


def test_a_step_cannot_leave_the_branch_of_its_approval():
    old = HEAD + inside("IF least is 3 THEN", ASK + SEND)
    assert "lets step 3 run" in reasons(HEAD + inside("IF least is 3 THEN", ASK) + SEND, old)[0]


def test_each_of_two_approvals_keeps_guarding_what_follows_it():
    second = 'Step 5: Ask again\nAPPROVE "Purge?"\n'
    old = HEAD + ASK + SEND + second + PURGE
    assert reasons(old, old) == []
    (reason,) = reasons(HEAD + second + PURGE + ASK + SEND, old)
    assert 'lets step 4 run without waiting for `APPROVE "Send?"`' in reason
    (reason,) = reasons(HEAD + ASK + SEND + PURGE + second, old)
    assert 'lets step 4 run without waiting for `APPROVE "Purge?"`' in reason


def test_filling_in_an_open_step_needs_no_consent():
    assert reasons(PLAN, changed("USE shop.list\nWITH page: 1\n", "")) == []


@pytest.mark.parametrize(
    ("old", "new"), [(CHECK, ""), ("50 calls", "60 calls"), ("shop: read-only", "shop: execute"), (ASK, "")]
)
def test_sub_plans_are_held_to_the_same_rules(old, new):
    def running(sub_plan):
        return parse_plan(HEAD + 'Step 1: Sub\nRUN "sub.aol"', lambda path: sub_plan)

    assert consent_reasons(running(PLAN), running(PLAN)) == []
    (reason,) = consent_reasons(running(PLAN), running(changed(old, new)))
    assert "sub.aol" in reason
