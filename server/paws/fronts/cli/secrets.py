"""The commands for credentials: secret set, list and remove, and login."""

import sys
from typing import Annotated

import typer

from paws.fronts.cli.shared import say, show, with_service
from paws.service import Home
from paws_schemas.errors import UsageError

Name = Annotated[str, typer.Argument(metavar="NAME", help="As the configuration has it in ${NAME}.")]


def set_secret(name: Name) -> None:
    """Store a secret. Its value is read from standard input."""
    from getpass import getpass

    from paws.service import credentials

    try:
        value = getpass(f"{name}: ") if sys.stdin.isatty() else sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(
            "secret_invalid", "The value is not UTF-8 text.", "Encode it, as base64 for instance."
        ) from None
    if not (value := value.rstrip("\r\n")):
        raise UsageError("secret_empty", "No value was given.", f"Pipe it in: `paws secret set {name} < FILE`.")
    masked = credentials.store_secret(Home.locate(), name, value)
    say(f"Stored {name}." if masked else f"Stored {name}. It is too short or too common to be masked in logs.")


def list_secrets() -> None:
    """List the names of the stored secrets."""
    from paws.service import credentials

    for name in credentials.secret_names(Home.locate()):
        show(name)


def remove_secret(name: Name) -> None:
    """Remove a secret."""
    from paws.service import credentials

    credentials.remove_secret(Home.locate(), name)
    say(f"Removed {name}.")


def login(name: Annotated[str, typer.Argument(metavar="NAME", help="The extension.")]) -> None:
    """Sign in to a remote extension that uses OAuth."""
    import webbrowser

    from paws.service import credentials

    def open_url(url: str) -> None:
        say(f"Sign in at {url}")
        webbrowser.open(url)

    with_service(lambda service: credentials.login(service, name, open_url))
    say(f"Signed in to {name}.")
