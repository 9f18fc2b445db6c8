"""The command that serves the page."""

from typing import TYPE_CHECKING, Annotated

import typer

from paws.fronts.cli.shared import say, show, with_service
from paws.service import Home

if TYPE_CHECKING:
    from paws.service.core import Service


def ui(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The port on 127.0.0.1. Without it: 7297, or any that is free.")
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Print the address, and open no browser.")] = False,
    address: Annotated[
        str | None,
        typer.Option(metavar="BASE", help="Only print the address of the page that `paws serve` has at BASE."),
    ] = None,
) -> None:
    """Serve the page, where you watch runs and answer their questions."""
    if address:
        from paws.service.page_access import page_address

        if not address.startswith(("http://", "https://")):
            raise typer.BadParameter("Write it as http://HOST:PORT.", param_hint="--address")
        show(page_address(Home.locate(), address.rstrip("/").removesuffix("/mcp").removesuffix("/sse")))
        return

    async def serve(service: "Service") -> None:
        import asyncio

        from paws.fronts.web.serving import serve_page
        from paws.service.page_access import one_time_address, page_address
        from paws.service.page_opening import announced, has_desktop, open_browser

        async with serve_page(service, port) as page, announced(service.home, page.base):
            show(page_address(service.home, page.base))
            say("Whoever has this address can answer questions. Ctrl-C stops the page; runs go on.")
            if not no_open and has_desktop():
                await open_browser(one_time_address(service.home, page.base))
            await asyncio.Event().wait()

    with_service(serve, background=True)
