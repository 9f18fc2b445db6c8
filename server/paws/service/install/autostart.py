"""The verb `service`: have the system start the daemon at login, and again whenever it ends."""

import getpass
import hashlib
import os
import plistlib
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape

from paws.config.home import Home
from paws.state.workspace import write_file
from paws_schemas.errors import UsageError

MANAGER_SECONDS = 60  # for the system's service manager to answer
# A service starts with a bare environment. Secrets are left out, since its file is plain text.
_CARRIED = ("PATH", "PYTHONPATH", "PAWS_ALLOWED_HOSTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")

Command = list[str]


@dataclass(frozen=True)
class Autostart:
    manager: str
    file: Path
    content: bytes
    start: list[Command]
    stop: list[Command]
    """Each fails where the service is not running, which is no fault."""
    without_login: Command = field(default_factory=list)
    """Lets it run from boot. The system may refuse this."""


def describe_autostart(home: Home, port: int | None, platform: str = sys.platform) -> Autostart:
    name = f"paws-{hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]}"  # one service for each home
    arguments = ["-P", "-m", "paws", "daemon", "--home", str(home.root), *(["--port", str(port)] if port else [])]
    env = {variable: os.environ[variable] for variable in _CARRIED if os.environ.get(variable)}
    if platform == "win32":
        return _task_scheduler(name, home, arguments)
    return (_launchd if platform == "darwin" else _systemd)(name, [sys.executable, *arguments], env)


def install_autostart(autostart: Autostart) -> str | None:
    """Gives a warning, if there is one. A failure leaves no file behind."""
    for command in autostart.stop if autostart.file.exists() else ():
        _fault_of(command)
    try:
        autostart.file.parent.mkdir(parents=True, exist_ok=True)
        write_file(autostart.file, autostart.content, private=True)
    except OSError as error:
        raise _not_installed(autostart, f"{autostart.file} cannot be written: {error.strerror}") from error
    for command in autostart.start:
        if fault := _fault_of(command):
            remove_autostart(autostart)
            raise _not_installed(autostart, fault)
    if autostart.without_login and (fault := _fault_of(autostart.without_login)):
        return f"It runs only while you are logged in, because {fault}."
    return None


def remove_autostart(autostart: Autostart) -> bool:
    """False if it was not installed."""
    if not autostart.file.exists():
        return False
    for command in autostart.stop:
        _fault_of(command)
    autostart.file.unlink()
    return True


def _not_installed(autostart: Autostart, cause: str) -> UsageError:
    hint = "Where there is no such manager, as in a container, have your own supervisor run `paws daemon`."
    return UsageError("service_not_installed", f"PAWS could not be added to {autostart.manager}: {cause}.", hint)


def _fault_of(command: Command) -> str | None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=MANAGER_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"`{command[0]}` could not be run ({getattr(error, 'strerror', None) or 'it did not end'})"
    said = " ".join((done.stderr or done.stdout).split()).rstrip(".")
    return f"`{' '.join(command)}` failed ({said or f'exit code {done.returncode}'})" if done.returncode else None


def _systemd(name: str, command: Command, env: dict[str, str]) -> Autostart:
    def quoted(word: str) -> str:
        return '"' + re.sub(r'[\\"]', r"\\\g<0>", word).replace("\n", r"\n").replace("%", "%%") + '"'

    unit, control = f"{name}.service", ["systemctl", "--user"]
    words = [command[0], *(word.replace("$", "$$") for word in command[1:])]
    lines = [
        "[Unit]",
        "Description=PAWS: triggers, timers and unfinished runs",
        "[Service]",
        f"ExecStart={' '.join(map(quoted, words))}",
        *(f"Environment={quoted(f'{variable}={value}')}" for variable, value in env.items()),
        "Restart=always",
        "RestartSec=10",
        "KillMode=mixed",  # the daemon ends its own extensions, in good order
        "[Install]",
        "WantedBy=default.target\n",
    ]
    return Autostart(
        "systemd",
        Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user", unit),
        os.fsencode("\n".join(lines)),
        start=[[*control, "daemon-reload"], [*control, "enable", "--now", unit]],
        stop=[[*control, "disable", "--now", unit]],
        without_login=["loginctl", "enable-linger"],
    )


def _launchd(name: str, command: Command, env: dict[str, str]) -> Autostart:
    file = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
    job = {"Label": name, "ProgramArguments": command, "EnvironmentVariables": env, "KeepAlive": True}
    content = plistlib.dumps({**job, "RunAtLoad": True})
    domain = f"gui/{Path.home().stat().st_uid}"
    start, stop = ["launchctl", "bootstrap", domain, str(file)], ["launchctl", "bootout", f"{domain}/{name}"]
    return Autostart("launchd", file, content, [start], [stop])


def _task_scheduler(name: str, home: Home, arguments: Command) -> Autostart:
    user = escape("\\".join(filter(None, (os.environ.get("USERDOMAIN"), getpass.getuser()))))
    windowless = Path(sys.executable).with_name("pythonw.exe")
    # Starting it every minute, which is ignored while it runs, is how a task is kept alive.
    task = f"""<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <LogonTrigger><UserId>{user}</UserId></LogonTrigger>
    <TimeTrigger>
      <Repetition><Interval>PT1M</Interval></Repetition><StartBoundary>2000-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Principals><Principal><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions>
    <Exec>
      <Command>{escape(str(windowless if windowless.exists() else sys.executable))}</Command>
      <Arguments>{escape(subprocess.list2cmdline(arguments))}</Arguments>
    </Exec>
  </Actions>
</Task>
"""
    file, named = home.root / "service.xml", ["/TN", name]
    return Autostart(
        "Task Scheduler",
        file,
        task.encode("utf-16"),
        start=[["schtasks", "/Create", *named, "/XML", str(file), "/F"], ["schtasks", "/Run", *named]],
        stop=[["schtasks", "/End", *named], ["schtasks", "/Delete", *named, "/F"]],
    )
