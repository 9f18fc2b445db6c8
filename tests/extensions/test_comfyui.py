"""The real client code, against a stand-in for the server."""

import json
import uuid
from pathlib import Path

import anyio
import pytest

from paws_extensions.comfyui import jobs
from paws_extensions.comfyui.server import server
from paws_schemas.calls import NEEDS_USER_META
from tests.support.comfyui_stand_in import ComfyUIStandIn, input_of
from tests.support.extension_calls import Caller
from tests.support.generated_media import png, scene

SMALL = {"prompt": "a fox", "width": 96, "height": 64}
KEY, OTHER_KEY = str(uuid.uuid4()), str(uuid.uuid4())


@pytest.fixture(autouse=True)
def comfy(monkeypatch):
    with ComfyUIStandIn() as stand_in:
        monkeypatch.setenv("COMFYUI_URL", stand_in.url)
        monkeypatch.delenv("COMFYUI_CHECKPOINT", raising=False)
        yield stand_in


@pytest.fixture
def call(tmp_path):
    return Caller(server, tmp_path)


@pytest.fixture
async def graph(call, comfy):
    """The built-in graph with a reference, as a user's own."""
    (call.workspace / "old.png").write_bytes(png(scene(1)))
    await call("generate_image", **SMALL, seed=5, reference="old.png")
    built = json.loads(json.dumps(comfy.graphs.pop()))
    built["prompt"]["_meta"] = {"title": "What to draw"}
    return built


async def test_a_picture_comes_back_with_its_measures_and_progress(call, comfy):
    told = []

    async def note(progress, total, message):
        told.append(message)

    picture = await call("generate_image", **SMALL, seed=7, output="art/fox", key=KEY, on_progress=note)
    assert (picture["name"], picture["width"], picture["height"], picture["seed"]) == ("fox.png", 96, 64, 7)
    assert [Path(picture["path"]).read_bytes()] == list(comfy.outputs.values())
    assert comfy.ids == [KEY]
    assert told == ["Sent", "Running"]


async def test_an_attempt_sent_again_finds_its_job_and_a_retry_has_a_new_seed(call, comfy):
    first, resumed, retried = [await call("generate_image", **SMALL, key=key) for key in (KEY, KEY, OTHER_KEY)]
    assert comfy.ids == [KEY, OTHER_KEY]
    assert first["seed"] == resumed["seed"] != retried["seed"]
    assert Path(first["path"]).read_bytes() == Path(resumed["path"]).read_bytes() != Path(retried["path"]).read_bytes()


async def test_a_job_that_is_still_running_is_joined_not_sent_again(call, comfy):
    comfy.script = ["hold"]

    async def release(progress, total, message):
        if comfy.running:
            comfy.running["fate"] = "draw"

    async with anyio.create_task_group() as group:
        group.start_soon(lambda: call("generate_image", **SMALL, key=KEY))
        await comfy.until(lambda: comfy.running)
        await call("generate_image", **SMALL, key=KEY, on_progress=release)
    assert comfy.ids == [KEY]


async def test_a_key_that_is_no_uuid_still_names_one_job(call, comfy):
    for _ in range(2):
        await call("generate_image", **SMALL, key="order 17")
    assert len(comfy.ids) == 1


@pytest.mark.parametrize("fate", ["forget", "restart"])
async def test_a_forgotten_job_is_sent_again_unchanged(call, comfy, fate):
    comfy.script = [fate]
    await call("generate_image", **SMALL, key=KEY)
    assert comfy.ids == [KEY, KEY]
    assert comfy.graphs[0] == comfy.graphs[1]


async def test_a_job_that_is_always_forgotten_goes_to_the_user(call, comfy):
    comfy.script = lambda graph: "forget"
    result = await call.result("generate_image", **SMALL)
    assert result.is_error and result.meta[NEEDS_USER_META]
    assert len(comfy.ids) == jobs.MOST_SENDINGS


@pytest.mark.parametrize(
    ("fate", "words"),
    [
        ("crash", "node sampler (KSampler): torch.OutOfMemoryError: Allocation on device"),
        ("empty", "no output"),
        ("interrupt", "interrupted"),
        ("junk", "no usable picture"),
    ],
)
async def test_a_job_that_makes_no_picture_fails_and_leaves_no_file(call, comfy, fate, words):
    comfy.script = [fate]
    assert words in await call.refusal("generate_image", **SMALL)
    assert list(call.workspace.iterdir()) == []


async def test_a_missing_checkpoint_is_named_with_those_present(call):
    words = await call.refusal("generate_image", **SMALL, model="oil.safetensors")
    assert "'oil.safetensors' not in ['watercolour.safetensors'" in words


async def test_200_with_node_errors_fails_with_them_and_drops_the_rest(call, comfy, graph):
    graph["broken"] = {"class_type": "SaveImage", "inputs": {"images": ["decoded", 0]}}
    words = await call.refusal("run_graph", graph=graph, key=KEY)
    assert "node broken (SaveImage): Required input is missing: filename_prefix" in words
    assert comfy.ids[-1] == KEY and not comfy.pending and not comfy.running


async def test_cancelling_stops_its_own_job_only_and_a_resume_runs_it_again(call, comfy):
    comfy.script = ["hold"]
    async with anyio.create_task_group() as running:
        running.start_soon(lambda: call("generate_image", **SMALL, key=KEY))
        await comfy.until(lambda: comfy.running)
        async with anyio.create_task_group() as waiting:
            waiting.start_soon(lambda: call("generate_image", **SMALL, key=OTHER_KEY))
            await comfy.until(lambda: comfy.pending)
            waiting.cancel_scope.cancel()
        await comfy.until(lambda: not comfy.pending)
        assert comfy.interrupted == []
        running.cancel_scope.cancel()
    await comfy.until(lambda: comfy.interrupted == [KEY])
    assert (await call("generate_image", **SMALL, key=KEY))["width"] == 96


async def test_a_graph_file_takes_overrides_pictures_and_a_new_seed(call, comfy, graph):
    (call.workspace / "graph.json").write_text(json.dumps(graph), encoding="utf-16")
    (call.workspace / "sheet.png").write_bytes(sheet := png(scene(2)))
    overrides = {"What to draw.text": '{"a": "hare"}', "scaled.width": 128}
    made = await call("run_graph", graph="graph.json", overrides=overrides, images={"reference.image": "sheet.png"})
    [sent] = comfy.graphs
    assert sent["prompt"]["inputs"]["text"] == '{"a": "hare"}'
    assert comfy.reference_of(sent) == sheet
    assert [(file["width"], file["seed"]) for file in made["files"]] == [(128, input_of(sent, "KSampler", "seed"))]
    assert made["files"][0]["seed"] != 5


async def test_a_graph_served_from_the_cache_gives_the_earlier_picture(call, comfy, graph):
    graph["prompt"].pop("_meta")
    made = await call("run_graph", graph=json.dumps(graph), keep_seeds=True)
    assert [Path(made["files"][0]["path"]).read_bytes()] == list(comfy.outputs.values())


async def test_a_file_name_from_the_server_cannot_choose_the_folder(call, graph):
    made = await call("run_graph", graph=graph, overrides={"saved.filename_prefix": "../up"})
    assert Path(made["files"][0]["path"]).parent == call.workspace


async def test_faulty_requests_are_refused_before_anything_is_queued(call, comfy, graph):
    (call.workspace / "notes.png").write_text("not a picture", encoding="utf-8")
    assert "Export (API)" in await call.refusal("run_graph", graph={"nodes": [], "links": []})
    assert "It has: text, clip" in await call.refusal("run_graph", graph=graph, overrides={"prompt.txt": "x"})
    assert "prompt (What to draw)" in await call.refusal("run_graph", graph=graph, overrides={"9.text": "x"})
    assert "not a PNG" in await call.refusal("generate_image", **SMALL, reference="notes.png")
    assert "folders.write" in await call.refusal("generate_image", **SMALL, output="../fox.png")
    assert comfy.graphs == []


async def test_models_are_listed_by_folder(call, comfy):
    assert await call("list_models") == comfy.checkpoints
    assert "checkpoints, loras" in await call.refusal("list_models", folder="lora")


async def test_a_server_that_is_gone_is_named_with_the_setting(call, comfy):
    comfy.__exit__()
    words = await call.refusal("generate_image", **SMALL, model="photo.safetensors")
    assert comfy.url in words and "COMFYUI_URL" in words
