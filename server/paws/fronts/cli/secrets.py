"""The commands for credentials: secret set, list and remove, and login."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from paws.fronts.cli.shared import say, show, with_service
from paws_schemas.errors import UsageError

if TYPE_CHECKING:
    from paws.security.vault import Vault
    from paws.service.core import Service

Name = Annotated[str, typer.Argument(metavar="NAME", help="As the configuration has it in ${NAME}.")]


def register(app: typer.Typer) -> None:
    secret = typer.Typer(help="Keep secrets in the vault.", no_args_is_help=True, rich_markup_mode=None)
    secret.command("set")(set_secret)
    secret.command("list")(list_secrets)
    secret.command("remove")(remove_secret)
    app.add_typer(secret, name="secret")
    app.command()(login)


def set_secret(name: Name) -> None:
    """Store a secret. Its value is read from standard input."""
    from getpass import getpass

    from paws.security.masking import can_mask

    try:
        value = getpass(f"{name}: ") if sys.stdin.isatty() else sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(
            "secret_invalid", "The value is not UTF-8 text.", "Encode it, as base64 for instance."
        ) from None
    if not (value := value.rstrip("\r\n")):
        raise UsageError("secret_empty", "No value was given.", f"Pipe it in: `paws secret set {name} < FILE`.")
    _vault().set(name, value)
    say(f"Stored {name}." if can_mask(value) else f"Stored {name}. It is too short or too common to be masked in logs.")


def list_secrets() -> None:
    """List the names of the stored secrets."""
    for name in _vault().names():
        show(name)


def remove_secret(name: Name) -> None:
    """Remove a secret."""
    if not _vault().remove(name):
        raise UsageError("unknown_secret", f"The vault has no secret {name}.", "`paws secret list` shows those it has.")
    say(f"Removed {name}.")


def login(name: Annotated[str, typer.Argument(metavar="NAME", help="The extension.")]) -> None:
    """Sign in to a remote extension that uses OAuth."""
    import webbrowser

    from paws.client import oauth

    def open_url(url: str) -> None:
        say(f"Sign in at {url}")
        webbrowser.open(url)

    async def work(service: "Service") -> None:
        async with service.setup() as setup:
            await oauth.login(name, setup.config, setup.home, setup.provider, open_url)

    with_service(work)
    say(f"Signed in to {name}.")


def _vault() -> "Vault":
    from paws.config.home import Home
    from paws.security.vault import Vault

    return Vault(Home.locate())
