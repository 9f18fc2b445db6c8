"""From the page's requests to the service, and back."""

import asyncio
import json
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route, Router

from paws.fronts.web.assets import MEDIA_TYPES, STATIC, read_asset
from paws.fronts.web.files import file_reply
from paws.service import approve, cancel, run, starting, status, watching
from paws.service.core import PAGE, Service
from paws_schemas.errors import PawsError, UsageError
from paws_schemas.replies import Decision

M = TypeVar("M", bound=BaseModel)

MOST_RUNS = 5000


class _Listing(BaseModel):
    limit: int = 100


class _Watching(BaseModel):
    after: int = 0


class _Reading(BaseModel):
    seq: list[int]


class _Answering(BaseModel):
    question_ids: list[str]
    decision: Decision
    value: Any = None
    feedback: str | None = None
    aol: str | None = None


class _Redoing(BaseModel):
    redo: list[str]
    request_id: str


def error_reply(error: PawsError) -> Response:
    code = 404 if error.code in ("unknown_run", "unknown_file") else 500 if error.code.startswith("store_") else 400
    return _json({"error": {"code": error.code, "message": str(error)}}, code)


async def _index(request: Request) -> Response:
    return HTMLResponse(read_asset("index.html"))


async def _static(request: Request) -> Response:
    for path in STATIC.iterdir():
        if path.name == request.path_params["name"] and path.suffix in MEDIA_TYPES:
            return Response(read_asset(path.name), media_type=MEDIA_TYPES[path.suffix])
    raise UsageError("unknown_file", "The page has no such file.")


async def _runs(request: Request) -> Response:
    limit = _read(_Listing, dict(request.query_params)).limit
    return _json((await status.list_runs(_service(request), min(max(limit, 1), MOST_RUNS))).as_json())


async def _news(request: Request) -> Response:
    after = _read(_Watching, dict(request.query_params)).after
    return _json(await watching.news_of(_service(request), _run_id(request), after))


async def _events(request: Request) -> Response:
    numbers = _read(_Reading, {"seq": request.query_params.getlist("seq")}).seq
    return _json(await watching.whole_events(_service(request), _run_id(request), numbers))


async def _file(request: Request) -> Response:
    service = _service(request)
    workspace = service.home.workspace((await service.store.find(_run_id(request))).run_id)
    return await asyncio.to_thread(file_reply, workspace, request.path_params["path"])


async def _answer(request: Request) -> Response:
    given = _read(_Answering, await request.body())
    answer = approve.Answer(given.decision, given.value, given.feedback, given.aol)
    await approve.approve(_service(request), _run_id(request), given.question_ids, answer, PAGE)
    return _json({})


async def _cancel(request: Request) -> Response:
    await cancel.cancel_workflow(_service(request), _run_id(request), PAGE, seconds=0)
    return _json({})


async def _resume(request: Request) -> Response:
    service = _service(request)
    await service.revive(await service.store.find(_run_id(request)))
    return _json({})


async def _redo(request: Request) -> Response:
    given = _read(_Redoing, await request.body())
    wanted = starting.Request(from_run=_run_id(request), redo=given.redo, request_id=given.request_id)
    return _json({"run_id": await run.start_run(_service(request), wanted)})


def _service(request: Request) -> Service:
    service: Service = request.scope["paws.service"]
    return service


def _run_id(request: Request) -> str:
    return str(request.path_params["run_id"])


def _read(model: type[M], given: bytes | dict[str, Any]) -> M:
    try:
        return model.model_validate_json(given) if isinstance(given, bytes) else model.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "The request"
        raise UsageError("bad_request", f"{where}: {fault['msg']}.") from error


def _json(value: Any, code: int = 200) -> Response:
    return Response(json.dumps(value), code, media_type="application/json")


ROUTER = Router(
    [
        Route("/", _index),
        Route("/static/{name}", _static),
        Route("/api/runs", _runs),
        Route("/api/runs/{run_id}", _news),
        Route("/api/runs/{run_id}/events", _events),
        Route("/api/runs/{run_id}/answer", _answer, methods=["POST"]),
        Route("/api/runs/{run_id}/cancel", _cancel, methods=["POST"]),
        Route("/api/runs/{run_id}/resume", _resume, methods=["POST"]),
        Route("/api/runs/{run_id}/redo", _redo, methods=["POST"]),
        Route("/files/{run_id}/{path:path}", _file),
    ],
    redirect_slashes=False,
)
