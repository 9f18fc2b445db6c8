"""Reads a plan and its sub-plans, and checks that what they depend on is there."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from paws_aol.document import read_document
from paws_aol.plan import LANGUAGE_VERSION, Call, Grant, PlanPath, WorkflowPlan, family, walk
from paws_aol.source import MOST_BYTES_ENCODED, Place, decode, excerpt
from paws_schemas.catalog import Catalog
from paws_schemas.diagnostics import Diagnostic, PlanError
from paws_schemas.errors import PawsError, UsageError
from paws_schemas.nearest import nearest

PlanReader = Callable[[str], str | bytes]
"""Takes a sub-plan's path, relative to the top plan's folder. Raises OSError or PawsError."""

MOST_SUB_PLANS = 100
DEEPEST_SUB_PLAN = 16


def parse_plan(
    source: str | bytes, read: PlanReader | None = None, *, language: int = LANGUAGE_VERSION
) -> WorkflowPlan:
    """Raises PlanError with every syntax error in the plan and in the plans that it runs."""
    if language > LANGUAGE_VERSION:
        raise UsageError("unknown_language", f"This run was begun in AOL {language}, by a newer PAWS.", "Upgrade PAWS.")
    loader = _Loader(read, language)
    plan = loader.load(source, ("",))
    if plan is None or loader.diagnostics:
        raise PlanError(sorted(loader.diagnostics, key=lambda found: (found.file or "", found.line, found.column)))
    return plan


async def load_aol_file(path: str | os.PathLike[str]) -> WorkflowPlan:
    """Reads the plan in a file, and its sub-plans from beside it."""
    from anyio import to_thread

    return await to_thread.run_sync(_load_file, Path(path))


def validate_dependencies(plan: WorkflowPlan, catalog: Catalog) -> list[Diagnostic]:
    """What keeps an extension under PROVIDER, here or in a sub-plan, from being used."""
    return [
        _error(grant, member.path, *problem)
        for member in family(plan)
        for grant in member.grants
        for problem in _unmet(grant, catalog)
    ]


def _unmet(grant: Grant, catalog: Catalog) -> Iterator[tuple[str, str, str]]:
    name = grant.extension
    extension = catalog.extensions.get(name)
    if extension is None:
        known = f"These exist: {', '.join(sorted(catalog.extensions))}. " if catalog.extensions else ""
        hint = nearest(name, catalog.extensions) or f"{known}To add one, list it under mcpServers in the configuration."
        yield "unknown_extension", f"There is no extension `{name}`.", hint
        return
    # A problem that is only a missing credential is reported once, as that.
    explained = any(secret in (extension.problem or "") for secret in extension.missing_credentials)
    if extension.problem and not explained:
        hint = extension.remedy or "Mend its entry in the configuration, or use another extension."
        yield "extension_unavailable", f"`{name}` cannot be used now: {extension.problem.rstrip('.')}.", hint
    for secret in extension.missing_credentials:
        hint = (
            extension.remedy if explained else None
        ) or f"Run `paws secret set {secret}`, or set the environment variable {secret}."
        yield "missing_credential", f"`{name}` needs the credential {secret}, which has no value.", hint
    for secret in dict.fromkeys(grant.credentials):
        if secret not in extension.credentials and secret not in extension.missing_credentials:
            hint = nearest(secret, extension.credentials) or (
                f'Add "{secret}": "${{{secret}}}" to the `env` of its entry, or take the credential out of the plan.'
            )
            yield "missing_credential", f"The configuration does not give `{name}` the credential {secret}.", hint


def _error(node: Grant | PlanPath, file: str, code: str, message: str, hint: str) -> Diagnostic:
    place: Place = {"line": node.line, "column": node.column}
    return Diagnostic(severity="error", code=code, message=message, hint=hint, file=file or None, **place)


def read_plan_file(path: Path) -> bytes:
    # Opening a pipe or a device could wait for ever.
    if path.exists() and not path.is_file():
        raise OSError("it is not a file")
    with path.open("rb") as file:
        return file.read(MOST_BYTES_ENCODED + 1)


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or getattr(error, "message", error)).rstrip(".")


def _load_file(path: Path) -> WorkflowPlan:
    try:
        source = read_plan_file(path)
    except (OSError, ValueError) as error:
        code = "plan_not_found" if isinstance(error, FileNotFoundError) else "plan_unreadable"
        message = f"The plan {path} cannot be read: {_cause(error)}."
        raise UsageError(code, message, "Give the path of an .aol file.") from error
    try:
        return parse_plan(source, lambda relative: read_plan_file(path.parent / relative))
    except PlanError as error:
        raise PlanError(error.diagnostics, str(path)) from None


@lru_cache(maxsize=32)
def _parse_alone(text: str, language: int) -> tuple[WorkflowPlan, list[Diagnostic]]:
    document = read_document(text, language)
    return document.plan, document.diagnostics


class _Loader:
    """Reads each file once, however many steps run it."""

    def __init__(self, read: PlanReader | None, language: int) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._read = read
        self._language = language
        self._plans: dict[str, WorkflowPlan | None] = {}
        self._heights: dict[str, int] = {}
        """How many levels of sub-plans lie below each plan."""

    def load(self, source: str | bytes, chain: tuple[str, ...]) -> WorkflowPlan | None:
        """`chain` holds the paths from the top plan down to this one."""
        path = chain[-1]
        self._heights[path] = 0
        plan = None
        try:
            plan, diagnostics = _parse_alone(decode(source), self._language)
        except PlanError as error:
            diagnostics = error.diagnostics
        self.diagnostics += (found.model_copy(update={"file": path or None}) for found in diagnostics)
        if plan is None:
            return None
        sub_plans: dict[str, WorkflowPlan] = {}
        for step in walk(plan.steps):
            target = step.body.target if isinstance(step.body, Call) else None
            if isinstance(target, PlanPath) and (sub_plan := self._sub_plan(target, chain)):
                sub_plans[target.path] = sub_plan
                self._heights[path] = max(self._heights[path], self._heights[sub_plan.path] + 1)
        return replace(plan, path=path, sub_plans=sub_plans, language=self._language)

    def _sub_plan(self, target: PlanPath, chain: tuple[str, ...]) -> WorkflowPlan | None:
        written = target.path.replace("\\", "/")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(chain[-1]), written))
        shown = excerpt(target.path, 200)
        if re.search(r"^(/|[a-zA-Z]+:|\s*$)|[\x00-\x1f]", written):
            hint = 'Give it relative to the folder of this plan, as in `RUN "parts/other.aol"`.'
            problem = "bad_sub_plan_path", f'"{shown}" is not a relative path.', hint
        elif path in chain:
            circle = " runs ".join((*chain[chain.index(path) :], path))
            problem = "sub_plan_cycle", f"A plan cannot run itself: {circle}.", "Use a loop to repeat steps."
        elif len(chain) + self._heights.get(path, 0) > DEEPEST_SUB_PLAN:
            problem = "too_deep", f"Sub-plans are nested more than {DEEPEST_SUB_PLAN} deep.", "Merge some of them."
        elif path in self._plans:
            return self._plans[path]
        elif len(self._heights) > MOST_SUB_PLANS:
            problem = "too_many_sub_plans", f"The plan has more than {MOST_SUB_PLANS} sub-plans.", "Merge some of them."
        elif self._read is None:
            message = f'"{shown}" cannot be found, because this plan was given as text and has no folder.'
            problem = "sub_plan_not_found", message, "Give the plan as a file, or write the sub-plan's steps into it."
        else:
            try:
                source = self._read(path)
            except (OSError, PawsError) as error:
                hint = getattr(error, "hint", "") or "The path starts at the folder of the plan that holds this RUN."
                problem = "sub_plan_not_found", f'The sub-plan "{shown}" cannot be read: {_cause(error)}.', hint
            else:
                self._plans[path] = self.load(source, (*chain, path))
                return self._plans[path]
        self.diagnostics.append(_error(target, chain[-1], *problem))
        return None
