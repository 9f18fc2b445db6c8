"""The user's settings that must still apply when an extension has a home of its own."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

NODE_RUNNERS = frozenset({"npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx"})
PYTHON_RUNNERS = frozenset({"uv", "uvx", "pipx"})
GIT_SECONDS = 5
"""How long git may take to print two settings."""

_CERTIFICATES = re.compile(
    r"SSL_CERT_(FILE|DIR)|(REQUESTS|CURL|AWS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|PIP_CERT|GIT_SSL_CAINFO|NPM_CONFIG_CAFILE",
    re.IGNORECASE,
)
_REGISTRIES = re.compile(
    r"(HTTPS?|ALL|NO)_PROXY|UV_(DEFAULT_INDEX|(EXTRA_)?INDEX\w*|NATIVE_TLS|SYSTEM_CERTS|CONFIG_FILE|PYTHON_INSTALL_MIRROR)"
    r"|PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST|CONFIG_FILE)|NPM_CONFIG_(REGISTRY|USERCONFIG|STRICT_SSL)",
    re.IGNORECASE,
)
_NPM_CERTIFICATE = re.compile(r"^\s*cafile\s*=\s*\"?([^\"\n]+)", re.MULTILINE)


def carry_settings(program: str, env: dict[str, str]) -> list[Path]:
    """Add the settings to `env`, and give the files that they need. Only a package runner gets registry settings."""
    user = Path(os.path.expanduser("~"))
    is_runner = program in NODE_RUNNERS | PYTHON_RUNNERS
    for name, value in os.environ.items():
        if _CERTIFICATES.fullmatch(name) or (is_runner and _REGISTRIES.fullmatch(name)):
            env.setdefault(name, value)
    files = [Path(value) for name, value in env.items() if _CERTIFICATES.fullmatch(name)]
    if program in NODE_RUNNERS:
        npmrc = Path(env.get("npm_config_userconfig") or env.setdefault("NPM_CONFIG_USERCONFIG", str(user / ".npmrc")))
        with suppress(OSError):
            settings = npmrc.read_text(encoding="utf-8", errors="replace")
            files += [npmrc, *(Path(path.strip()) for path in _NPM_CERTIFICATE.findall(settings))]
    if program in PYTHON_RUNNERS:
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or user / ".config")
        # uv and pip both look here, and unlike UV_CONFIG_FILE it leaves a project's own settings in force.
        env["XDG_CONFIG_DIRS"] = f"{folder}:{os.environ.get('XDG_CONFIG_DIRS', '/etc/xdg')}"
        files += [folder / "uv" / "uv.toml", folder / "pip" / "pip.conf"]
        files += [Path(env[name]) for name in ("UV_CONFIG_FILE", "PIP_CONFIG_FILE") if name in env]
    if os.path.isdir(user / ".asdf"):
        env.setdefault("ASDF_DATA_DIR", str(user / ".asdf"))
    return [file for file in files if file.is_absolute()]


def carry_git_identity(private_home: Path) -> None:
    """Commits keep the user's name. The rest of their git settings, which may hold tokens, stays outside."""
    git, target = shutil.which("git"), private_home / ".gitconfig"
    if git is None or os.path.lexists(target):
        return
    with suppress(OSError, subprocess.SubprocessError):
        asked = [git, "config", "--global", "--get-regexp", r"^user\.(name|email)$"]
        found = subprocess.run(asked, stdin=subprocess.DEVNULL, capture_output=True, timeout=GIT_SECONDS, check=True)
        escaped = re.sub(rb'["\\]', rb"\\\g<0>", found.stdout)
        # "x" does not follow a link that the extension may have left here.
        with target.open("xb") as file:
            file.write(b"[user]\n" + re.sub(rb"(?m)^user\.(\w+) (.*)$", rb'\1 = "\2"', escaped))
