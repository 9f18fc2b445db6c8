"""The service managers are stand-ins that note how they were called, and are the only programs on PATH."""

import asyncio
import json
import os
import plistlib
import shlex
import sys
from xml.etree import ElementTree

import pytest

from paws.config.home import Home
from paws.service import doctor
from paws.service.install.autostart import describe_autostart, install_autostart, remove_autostart
from paws_schemas.errors import UsageError
from tests.support.engine import plan
from tests.support.host import paws

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")


@pytest.fixture(autouse=True)
def calls(tmp_path, monkeypatch):
    programs, log = tmp_path / "bin", tmp_path / "calls"
    programs.mkdir()
    for name in ("systemctl", "loginctl", "launchctl", "schtasks"):
        script = f'#!/bin/sh\necho {name} "$@" >> "{log}"\n[ "$FAILING" != {name} ] || {{ echo No bus >&2; exit 1; }}\n'
        (programs / name).write_text(script, encoding="utf-8")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return lambda: log.read_text(encoding="utf-8").splitlines()


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / 'R&D "100%" $home')


def test_the_commands_install_a_service_without_secrets_and_remove_it(tmp_path, calls, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "not-for-a-plain-file")
    paws("service", "install", "--port", "7400")
    (file,) = [each for each in tmp_path.rglob("paws-*") if each.is_file()]
    text = file.read_text(encoding="utf-8")
    assert (os.environ["PAWS_HOME"] in text, "7400" in text, "not-for" in text) == (True, True, False)
    assert "is removed" in paws("service", "remove").stdout
    assert (file.exists(), file.stem in calls()[-1]) == (False, True)
    assert "No service" in paws("service", "remove").stdout


def test_systemd_is_given_each_word_as_it_is(home, calls):
    autostart = describe_autostart(home, None, "linux")
    assert install_autostart(autostart) is None
    settings = dict(line.split("=", 1) for line in autostart.file.read_text("utf-8").splitlines() if "=" in line)
    assert shlex.split(settings["ExecStart"])[-1] == str(home.root).replace("%", "%%").replace("$", "$$")
    assert calls() == [
        "systemctl --user daemon-reload",
        f"systemctl --user enable --now {autostart.file.name}",
        "loginctl enable-linger",
    ]


def test_launchd_keeps_it_alive_and_a_second_install_replaces_the_first(home, calls):
    for port in (None, 7400):
        install_autostart(autostart := describe_autostart(home, port, "darwin"))
    job = plistlib.loads(autostart.file.read_bytes())
    assert (job["KeepAlive"], job["ProgramArguments"][-3:]) == (True, [str(home.root), "--port", "7400"])
    assert [each.split()[1] for each in calls()] == ["bootstrap", "bootout", "bootstrap"]


def test_task_scheduler_gets_a_task_with_no_time_limit(home, calls):
    install_autostart(autostart := describe_autostart(home, None, "win32"))
    task = ElementTree.parse(autostart.file)
    assert task.findtext(".//{*}ExecutionTimeLimit") == "PT0S"
    assert "R&D" in task.findtext(".//{*}Arguments")
    assert remove_autostart(autostart)
    assert [each.split()[1] for each in calls()] == ["/Create", "/Run", "/End", "/Delete"]


def test_a_manager_that_refuses_is_quoted_and_leaves_no_file(home, monkeypatch):
    autostart = describe_autostart(home, None, "linux")
    monkeypatch.setenv("FAILING", "loginctl")
    assert "only while you are logged in" in install_autostart(autostart)
    monkeypatch.setenv("FAILING", "systemctl")
    with pytest.raises(UsageError, match="No bus"):
        install_autostart(autostart)
    assert not autostart.file.exists()


def test_the_doctor_and_the_list_say_when_no_daemon_runs_and_which_trigger_is_paused():
    workflows = Home.locate().workflows
    workflows.mkdir()
    (workflows / "job.aol").write_text(plan("FINISH", ""), encoding="utf-8")
    token = json.loads(paws("trigger", "add", "job", "--name", "a", "--webhook", "--json").stdout)["token"]
    assert "Every 15 minutes" in paws("trigger", "add", "job", "--name", "b", "--every", "15min").stdout
    paws("trigger", "pause", "b")
    listed = paws("trigger", "list", "--json").stdout
    assert (json.loads(listed)["daemon"], token in listed) == (False, False)
    assert token.encode() not in b"".join(each.read_bytes() for each in workflows.parent.glob("paws.db*"))
    told = [each.message for each in asyncio.run(doctor._store(Home.locate())) if each.subject == "triggers"]
    assert told == ["b is paused. It was paused on request.", "No daemon is running, so no trigger starts a run."]
