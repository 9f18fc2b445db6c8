from paws_aol.checker.check import extensions_named
from paws_schemas.catalog import ExtensionSpec
from paws_schemas.nearest import nearest
from tests.support.catalogs import SHOP, catalog_of
from tests.support.checking import ORDERS, codes, only_problem, parsed, plan_text, problems

REFUND = "Step 1: Pay back\nUSE shop.refund\nWITH order_id: 1\n"
RUN = 'Step 1: Sub\nRUN "sub.aol"\n'


def test_an_extension_missing_from_provider_is_reported_once():
    said = only_problem(ORDERS + REFUND, provider="")
    assert "[not_granted]" in said
    assert "Add the line `shop: execute`" in said


def test_read_only_admits_only_read_only_tools():
    assert problems(ORDERS, provider="shop: read-only") == []
    for logic in (REFUND, ORDERS + "UNDO USING shop.ship", "IF it fails THEN use shop.ship\n" + ORDERS):
        assert "line 2 grants `shop: read-only`" in only_problem(logic, provider="shop: read-only")


def test_a_plan_cannot_widen_the_configuration_and_is_told_the_setting():
    assert "`mcpServers.bank.access`" in only_problem("Step 1: Pay\nUSE bank.pay", provider="bank: execute")
    assert problems("Step 1: Look\nUSE bank.balance", provider="bank: execute") == []


def test_an_unknown_extension_is_reported_once_whether_granted_or_not():
    logic = "Step 1: A\nUSE shp.a\nStep 2: B\nUSE shp.b"
    for provider in ("", "shp: execute"):
        assert "[unknown_extension] There is no extension `shp`. Did you mean `shop`?" in only_problem(
            logic, provider=provider
        )


def test_a_broken_extension_is_reported_without_blaming_its_tools():
    catalog = catalog_of(ExtensionSpec(name="shop", problem="its command was not found"))
    assert codes(REFUND, catalog=catalog) == ["extension_unavailable"]


def test_a_missing_credential_is_reported():
    assert codes(ORDERS, provider="shop: execute, credential KEY") == ["missing_credential"]


def test_a_repeated_grant_or_limit_is_refused():
    provider = "shop: read-only\nshop: execute\nLIMIT 1 hour\nLIMIT 5 calls\nLIMIT 9 minutes"
    assert codes(ORDERS, provider=provider) == ["duplicate_grant", "duplicate_limit"]


def test_a_sub_plan_has_its_parents_rights_at_most_however_deep_it_lies():
    files = {"sub.aol": plan_text('Step 1: Deeper\nRUN "deep.aol"'), "deep.aol": plan_text(REFUND)}
    assert problems(RUN, files=files) == []
    assert "[read_only] `sub.aol` has this plan's rights at most" in only_problem(
        RUN, files=files, provider="shop: read-only"
    )
    assert codes(RUN, files=files, provider="") == ["not_granted"]


def test_a_sub_plans_fault_names_its_file_once_however_often_it_is_run():
    (problem,) = problems(RUN + 'Step 2: Again\nRUN "./sub.aol"', files={"sub.aol": plan_text("RESULT a: ghost")})
    assert (problem.file, problem.line, problem.code) == ("sub.aol", 6, "unknown_name")


def test_run_is_held_against_the_sub_plans_inputs():
    files = {"sub.aol": plan_text("RESULT a: size", inputs="topic: required\nsize: 3")}
    assert problems(RUN + 'WITH topic: [1], size: "4"', files=files) == []
    assert codes(RUN, files=files) == ["missing_input"]
    assert codes(RUN + "WITH topic: 1, sise: 2", files=files) == ["unknown_input"]
    assert codes(RUN + "WITH topic: 1, size: [2]", files=files) == ["invalid_value"]


def test_extensions_named_finds_grants_remedies_undo_and_sub_plans():
    files = {"sub.aol": plan_text("Step 1: A\nUSE e.t", provider="f: execute")}
    logic = "IF it fails THEN use b.t\n" + RUN + "UNDO USING c.t\nIF it fails THEN use d.t"
    assert extensions_named(parsed(logic, files, provider="a: execute")) == set("abcdef")


def test_thousands_of_faults_are_all_reported_without_comparing_every_pair_of_names(monkeypatch):
    compared = []

    def counting(word, candidates):
        compared.append(len(candidates))
        return nearest(word, candidates)

    monkeypatch.setattr("paws_aol.checker.findings.nearest", counting)
    logic = "\n".join(f"SET name_{n} TO other_{n}" for n in range(2000))
    assert codes(logic, catalog=catalog_of(SHOP)) == ["unknown_name"] * 2000
    assert sum(compared) < 50_000
