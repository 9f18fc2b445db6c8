"""Files on their way to a worker and back, without Temporal."""

import hashlib
import os
import random
from types import SimpleNamespace

import pytest

from paws.config.home import Home
from paws.runtime.fleet.cache import Cache
from paws.runtime.fleet.inputs import CallInputs
from paws.runtime.fleet.messages import CallReply, Tree
from paws.runtime.fleet.paths import ROOT, localized, portable
from paws.security.provider import Provider
from paws_common.places import Places
from paws_schemas.calls import ExecutionResult
from paws_schemas.config import TemporalConfig
from paws_schemas.errors import PawsError, UsageError


def sha(content):
    return hashlib.sha256(content).hexdigest()


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def open_store(folder, **settings):
    from paws.runtime.fleet.blob_store import BlobStore

    return BlobStore(TemporalConfig.model_validate(settings), Provider(Home(folder)))


@pytest.fixture
def workspace(tmp_path):
    (folder := tmp_path / "my work").mkdir()
    return folder


@pytest.fixture
def blobs(extra, tmp_path):
    (tmp_path / "store").mkdir()
    return open_store(tmp_path, store=str(tmp_path / "store"))


@pytest.fixture
def write(blobs, workspace, tmp_path):
    from paws.runtime.fleet.outputs import OutputWriter

    async def write(made, *, given=None, removed=(), value=None, resumed=False):
        for content in made.values():
            fill(tmp_path, {"made": content})
            await blobs.upload(tmp_path / "made", sha(content))
        inputs, outputs = (
            Tree(files={name: sha(each) for name, each in files.items()}) for files in (given or {}, made)
        )
        reply = CallReply(result=ExecutionResult("ok", value), made=outputs, removed=set(removed))
        request = SimpleNamespace(call="call", inputs=inputs, borrowed={})
        return (await OutputWriter(blobs, request, reply, workspace, resumed=resumed).write()).value

    return write


def test_paths_are_rewritten_wherever_they_stand(workspace, tmp_path):
    def mentions(root):
        return {"path": str(root / "a" / "b.png"), str(root): [f"See {root}.", (root / "c d").as_uri()], "n": 1}

    neighbour = f"{workspace}-2"
    there = localized(portable([mentions(workspace), neighbour], workspace), tmp_path / "other")
    assert there == [mentions(tmp_path / "other"), neighbour]


def test_only_the_files_that_a_call_names_are_packed(workspace):
    names = ["a.png", "in/deep/b.txt", "art/c.png", "art/d e.png", "out/old.mp4", "private.txt", ".paws/value.json"]
    fill(workspace, {name: name.encode() for name in names})
    arguments = {
        "image": {"path": str(workspace / "a.png")},
        "source": "in",
        "svg": f'<image href="art/c.png"/><image href="{workspace}/art/d e.png"/>',
        "output_dir": "out",
        "separator": ".",
        "extra": ".paws/value.json",
    }
    inputs = CallInputs(arguments, Places(workspace))
    assert inputs.tree.files == {name: sha(name.encode()) for name in names[:4]}
    assert inputs.tree.folders == {"in", "in/deep", "out"}
    assert inputs.arguments["image"] == {"path": f"{ROOT}/a.png"}


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_a_link_out_of_the_workspace_is_not_packed(workspace, tmp_path):
    fill(tmp_path, {"outside.txt": b"private", "my work/in/kept.txt": b"kept"})
    (workspace / "in" / "link.txt").symlink_to(tmp_path / "outside.txt")
    arguments = {"source": "in", "path": "in/link.txt", "file": str(tmp_path / "outside.txt")}
    assert list(CallInputs(arguments, Places(workspace)).tree.files) == ["in/kept.txt"]


async def test_a_file_that_the_tool_never_saw_is_not_overwritten_and_writing_twice_adds_nothing(write, workspace):
    fill(workspace, {"out/a.png": b"another call's"})
    value = {"path": f"{ROOT}/out/a.png", "name": "a.png", "log": f"Wrote {ROOT}/out/a.png."}
    for resumed in (False, True):
        told = await write({"out/a.png": b"new"}, value=value, resumed=resumed)
        assert (told["path"], told["name"]) == (str(workspace / "out" / "a-2.png"), "a-2.png")
        assert told["log"].endswith("a-2.png.")
        assert contents(workspace) == {"out/a.png": b"another call's", "out/a-2.png": b"new"}


async def test_a_file_is_replaced_or_removed_only_if_it_is_still_what_the_tool_was_given(write, workspace):
    fill(workspace, {"same": b"old", "edited": b"edited", "gone": b"old", "stays": b"edited", "unseen": b"old"})
    given = dict.fromkeys(["same", "edited", "gone", "stays"], b"old")
    await write({"same": b"new", "edited": b"new"}, given=given, removed=["gone", "stays", "unseen"])
    assert contents(workspace) == {
        "same": b"new",
        "edited": b"edited",
        "edited-2": b"new",
        "stays": b"edited",
        "unseen": b"old",
    }


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "{outside}", ".paws/x", ".PAWS/x", "link/x", ""])
async def test_nothing_lands_if_a_name_leads_out_of_the_workspace(write, workspace, tmp_path, name):
    if name == "link/x":
        if os.name == "nt":
            pytest.skip("links need a privilege there")
        (workspace / "link").symlink_to(tmp_path)
    with pytest.raises(UsageError):
        await write({"fine.txt": b"fine", name.format(outside=tmp_path / "escaped"): b"bad"})
    assert not any(path.exists() for path in (workspace / "fine.txt", tmp_path / "escaped", tmp_path / "x"))


async def test_a_damaged_file_does_not_land_and_is_sent_afresh_next_time(write, workspace, tmp_path):
    fill(tmp_path / "store", {f"blobs/{sha(b'sound')[:2]}/{sha(b'sound')}": b"rotten"})
    with pytest.raises(PawsError, match=r"a\.txt was damaged"):
        await write({"a.txt": b"sound"})
    assert not contents(workspace)
    await write({"a.txt": b"sound"})
    assert contents(workspace) == {"a.txt": b"sound"}


async def test_s3_carries_a_file_in_parts_and_keeps_nothing_under_a_wrong_hash(s3, tmp_path):
    blobs, content = open_store(tmp_path, **s3.settings()), random.Random(0).randbytes(20 << 20)
    await blobs.prove()
    fill(tmp_path, {"large": content, "empty": b""})
    for name, expected in (("large", content), ("empty", b"")):
        with pytest.raises(PawsError, match="changed while"):
            await blobs.upload(tmp_path / name, sha(b"what it was"))
        await blobs.upload(tmp_path / name, sha(expected))
        await blobs.download(sha(expected), tmp_path / "back", name)
        assert (tmp_path / "back").read_bytes() == expected
    assert not await blobs.has(sha(b"what it was"))


async def test_a_wrong_s3_key_is_explained(s3, tmp_path):
    options = s3.options | {"secret_access_key": "not-the-right-one"}
    with pytest.raises(PawsError, match=r"s3://paws/store cannot be used.*storeOptions"):
        await open_store(tmp_path, **s3.settings() | {"storeOptions": options}).prove()


def test_the_cache_drops_what_was_longest_unused_and_gives_out_nothing_damaged(tmp_path):
    cache, files = Cache(tmp_path / "cache", 25), {name: name.encode() * 10 for name in "abc"}
    fill(tmp_path, files)
    for age, (name, content) in enumerate(files.items()):
        cache.keep(sha(content), tmp_path / name)
        os.utime(tmp_path / "cache" / sha(content), (age, age))
    assert cache.copy_out(sha(files["a"]), tmp_path / "out")
    cache.trim()
    assert sorted(contents(tmp_path / "cache").values()) == [files["a"], files["c"]]
    fill(tmp_path / "cache", {sha(files["c"]): b"rotten"})
    assert not cache.copy_out(sha(files["c"]), tmp_path / "out")
