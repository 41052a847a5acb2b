"""Uses `garden mcp` through the official client, and prints what it saw as JSON."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters


async def use(binary: str, mode: Any) -> dict[str, Any]:
    changed = asyncio.Event()
    told: list[str | None] = []

    async def hear(message: Any) -> None:
        if getattr(message, "method", None) == "notifications/tools/list_changed":
            changed.set()

    async def advance(progress: float, total: float | None, message: str | None) -> None:
        told.append(message)
        Path("e/go").write_text("go")

    async def call(name: str, arguments: dict[str, Any]) -> list[Any]:
        result = await client.call_tool(name, arguments, progress_callback=advance)
        return [result.is_error, *(getattr(block, "text", None) for block in result.content)]

    def edit() -> None:
        Path("later").mkdir()
        Path("later/entity.md").write_text("# To come\n\n```sh\necho here\n```\n")

    server = StdioServerParameters(command=binary, args=["mcp"])
    async with Client(server, mode=mode, message_handler=hear) as client:
        seen: dict[str, Any] = {"version": client.protocol_version}
        seen["tools"] = [tool.name for tool in (await client.list_tools()).tools]
        seen["slow"] = await call("e_linger", {})
        seen["progress"] = told[0]
        seen["echo"] = await call("e_echo", {"text": [1, "é"]})
        seen["failure"] = await call("e_break", {})
        if mode == "legacy":
            edit()
            await changed.wait()
        else:
            async with client.listen(tools_list_changed=True) as changes:
                edit()
                await changes.__anext__()
        seen["later"] = await call("later_come", {})
        return seen


if __name__ == "__main__":
    print(json.dumps(asyncio.run(use(sys.argv[1], sys.argv[2]))))
