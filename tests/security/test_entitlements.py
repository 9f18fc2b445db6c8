import pytest

from paws.security.masking import Masker
from paws.security.security import verify_entitlements
from paws_schemas.catalog import ToolSpec
from paws_schemas.config import Config, ServerConfig


@pytest.fixture
def user(tmp_path, workspace, monkeypatch):
    user = tmp_path / "user"
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(user))
    for name in ("private/diary.txt", "private/my notes", "photos/cat.png", "photos-2/dog.png"):
        (user / name).parent.mkdir(exist_ok=True)
        (user / name).touch()
    (workspace / "out").symlink_to(user / "private")
    (workspace / "out.txt").symlink_to(user / "private/diary.txt")
    return user


@pytest.fixture
def verify(home, workspace, user):
    def verify(arguments, *, tool="act", reads=True, plan=None, everywhere=None, **entry):
        return verify_entitlements(
            extension="ext",
            server=ServerConfig(**{"command": "server"} | entry),
            tool=ToolSpec(name=tool, read_only=reads),
            plan_access=plan,
            arguments=arguments,
            workspace=workspace,
            config=Config(folders=everywhere or {"read": ["~/photos"], "write": ["~/made"]}),
            home=home,
            masker=Masker(),
        )

    return verify


def test_read_only_admits_only_read_only_tools_and_a_plan_cannot_widen_it(verify):
    assert verify({}, access="read-only", plan="read-only").verdict == "allow"
    assert "mcpServers.ext.access" in verify({}, reads=False, access="read-only", plan="execute").reason
    assert "ext: execute" in verify({}, reads=False, plan="read-only").reason


def test_an_approve_pattern_asks_but_never_softens_a_refusal(verify):
    assert verify({}, tool="delete_all", approve=["delete_*"]).verdict == "ask"
    assert verify({}, tool="undelete_all", approve=["delete_*"]).verdict == "allow"
    assert verify({"path": "~/private"}, tool="delete_all", approve=["delete_*"]).verdict == "refuse"


def test_an_argument_that_holds_a_mask_is_refused(verify):
    refusal = verify({"text": "hi", "headers": [{"a": "Bearer [paws-secret:KEY]"}]})
    assert refusal.verdict == "refuse"
    assert "`headers`" in refusal.reason


@pytest.mark.parametrize("name", ["path", "inputFile", "picture"])
@pytest.mark.parametrize(
    "spelling",
    [
        "{user}/private/diary.txt",
        "{user}/private/my notes",
        "{user}/photos/../private/diary.txt",
        "{user}/photos-2/dog.png",
        "/no-such-folder/..{user}/private/diary.txt",
        "~/private/diary.txt",
        "../../../../private/diary.txt",
        "out/diary.txt",
        "out.txt",
        "{uri}/priv%61te/diary.txt",
        "--file={user}/private/diary.txt",
    ],
)
def test_a_path_outside_the_grants_is_refused_however_it_is_spelled(verify, user, name, spelling):
    path = spelling.format(user=user, uri=user.as_uri())
    for arguments in ({name: path}, {"jobs": [{name: [path]}]}, {"files": {path: "text"}}):
        refusal = verify(arguments)
        assert refusal.verdict == "refuse"
        assert "folders.read" in refusal.reason


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": "/help"},
        {"command": "/deploy now"},
        {"joiner": "/"},
        {"anything": "/etc/hosts is where names are kept"},
        {"anything": "see /etc/hosts"},
        {"anything": "/etc/hosts\n/etc/passwd"},
        {"anything": "and/or... ~5 km, 1/2"},
        {"anything": "~"},
        {"anything": "a/\0b" + "x" * 300},
        {"content": "/etc/passwd"},
        {"edits": [{"oldText": "../../../x", "newText": "/etc/passwd"}]},
        {"url": "https://example.org/a/../../b"},
        {"path": "chapter one/new.txt"},
        {"path": ""},
    ],
)
def test_ordinary_text_passes(verify, arguments):
    assert verify(arguments, reads=False).verdict == "allow"


def test_a_route_is_not_a_file_but_a_new_top_level_file_is(verify):
    assert verify({"path": "/api/issues"}, reads=False, url="https://example.org").verdict == "allow"
    assert verify({"path": "/new-file.txt"}, reads=False).verdict == "refuse"


def test_a_tool_that_writes_may_take_its_input_from_a_folder_granted_for_reading(verify):
    cat = "~/photos/cat.png"
    assert verify({"path": cat, "output": "~/made/a.png"}, reads=False, sandbox="required").verdict == "allow"
    assert verify({"path": cat}, reads=False, command=None, sandbox="off").verdict == "allow"
    assert "folders.write" in verify({"output": cat}, reads=False).reason
    assert "folders.write" in verify({"path": "~/photos/new.png"}, reads=False).reason


def test_with_nothing_to_stop_a_write_only_a_named_input_may_lie_in_a_read_folder(verify):
    assert verify({"path": "~/photos/cat.png"}, reads=False, sandbox="off").verdict == "refuse"
    assert verify({"source": "~/photos/cat.png"}, reads=False, sandbox="off").verdict == "allow"


def test_the_entrys_own_folders_and_args_are_granted(verify, user):
    diary = {"path": str(user / "private/diary.txt")}
    assert verify(diary, folders={"read": ["~/private"]}).verdict == "allow"
    assert verify(diary, reads=False, args=["-y", "@scope/server", str(user / "private")]).verdict == "allow"
    assert verify(diary, reads=False, args=["--root=~/private"]).verdict == "allow"


@pytest.mark.parametrize("path", ["../../vault.key", "../run2/a.txt", "~/data/paws/config.json"])
def test_paws_home_stays_closed_inside_a_grant(verify, user, path):
    assert "home of PAWS" in verify({"path": path}, everywhere={"write": ["~"]}, args=[str(user)]).reason


def test_a_link_in_place_of_the_workspace_grants_nothing(verify, workspace, home):
    workspace.rename(workspace.with_name("moved"))
    workspace.symlink_to(home.root)
    assert "replaced by a link" in verify({"path": "vault.key"}).reason
