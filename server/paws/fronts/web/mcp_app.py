"""The run view as an MCP App. It calls the ordinary tools through its host, so it has an agent's rights only."""

from paws.fronts.web.assets import self_contained


def run_view_html() -> str:
    return self_contained("embedded.html")
