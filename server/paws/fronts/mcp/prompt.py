"""The prompt that starts a workflow, which hosts offer as a command."""

from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server import ServerRequestContext

NAME = "start_workflow"
_DESCRIPTION = "Have PAWS plan a job and run it."
_OPENING = (
    "Do the job below with PAWS. Call plan_workflow with it as `prompt`, and with any files or links as `resources`. "
    "Show me the plan, and follow each reply's `next` until the run ends. Put the run's "
    "questions to me, and then give me its results."
)


async def list_prompts(
    ctx: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
) -> types.ListPromptsResult:
    arguments = [
        types.PromptArgument(name="request", description="What you want done.", required=True),
        types.PromptArgument(
            name="resources", description="Whole paths of files or folders, or links.", required=False
        ),
    ]
    prompt = types.Prompt(name=NAME, title="Start a workflow", description=_DESCRIPTION, arguments=arguments)
    return types.ListPromptsResult(prompts=[prompt])


async def get_prompt(ctx: ServerRequestContext[Any], params: types.GetPromptRequestParams) -> types.GetPromptResult:
    given = params.arguments or {}
    if params.name != NAME:
        raise MCPError(types.INVALID_PARAMS, f"There is no prompt {params.name[:100]!r}. The only one is {NAME}.")
    if not given.get("request", "").strip():
        raise MCPError(types.INVALID_PARAMS, f"{NAME} needs `request`: what you want done.")
    text = f"{_OPENING}\n\nThe job: {given['request']}"
    if given.get("resources"):
        text += f"\n\nIts files and links: {given['resources']}"
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=_DESCRIPTION, messages=[message])
