"""Times calls and listings through `garden mcp`, from writing a request to reading its answer."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import ENVIRONMENT, GARDEN, expect, scratch_garden

Ask = Callable[[str, dict[str, Any]], tuple[float, Any]]
METHOD = '# To echo{n} with text\n\nRepeats a text.\n\n```python\nprint("{{{{text}}}}")\n```\n\n'


@contextmanager
def server(root: Path) -> Iterator[Ask]:
    command, pipe = [str(GARDEN), "mcp"], subprocess.PIPE
    with subprocess.Popen(command, cwd=root, env=ENVIRONMENT, stdin=pipe, stdout=pipe) as process:

        def ask(method: str, params: dict[str, Any]) -> tuple[float, Any]:
            assert process.stdin and process.stdout
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            line = json.dumps(request).encode() + b"\n"
            began = time.perf_counter()
            process.stdin.write(line)
            process.stdin.flush()
            answer = process.stdout.readline()
            return (time.perf_counter() - began) * 1000, json.loads(answer)["result"]

        client = {"name": "bench", "version": "1"}
        ask(
            "initialize",
            {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client},
        )
        yield ask


def call(ask: Ask, size: int) -> float:
    took, result = ask("tools/call", {"name": "e0_echo0", "arguments": {"text": "x" * size}})
    expect("x" * 10 in result["content"][0]["text"] and not result["isError"], str(result)[:500])
    return took


def report(label: str, ask: Ask, methods: int) -> None:
    lists = [ask("tools/list", {}) for _ in range(6)]
    expect(all(len(result["tools"]) == methods + 5 for _, result in lists), "tools are missing")
    again = statistics.median(took for took, _ in lists[1:])
    small = statistics.median(call(ask, 10) for _ in range(300))
    large = statistics.median(call(ask, 1_000_000) for _ in range(15))
    print(
        f"{methods:>7,} methods, {label:8}  first list {lists[0][0]:.0f} ms, next {again:.1f} ms,"
        f"  small call {small:.2f} ms, 1 MB call {large:.0f} ms"
    )


def main() -> None:
    program = "".join(METHOD.format(n=n) for n in range(10))
    for entities in (1, 100, 1000):
        files = {f"e{n}/entity.md": program for n in range(entities)}
        with scratch_garden(files) as root, server(root) as alone:
            report("alone", alone, entities * 10)
            with server(root) as attached:
                report("attached", attached, entities * 10)


if __name__ == "__main__":
    main()
