#!/usr/bin/env python3
"""A scripted agent that speaks the Agent Client Protocol. Its argument says how it behaves.

It keeps every message that it receives in `received.jsonl`.
"""

from __future__ import annotations

import json
import sys
from typing import Any

Json = dict[str, Any]

OPTIONS = [
    {"optionId": "yes", "name": "Allow once", "kind": "allow_once"},
    {"optionId": "no", "name": "Reject", "kind": "reject_once"},
]


def send(**message: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive() -> Json:
    line = sys.stdin.readline() or sys.exit()
    with open("received.jsonl", "a", encoding="utf-8") as received:
        received.write(line)
    message: Json = json.loads(line)
    return message


def update(kind: str, /, **fields: Any) -> None:
    params = {"sessionId": "s", "update": {"sessionUpdate": kind, **fields}}
    send(method="session/update", params=params)


def say(text: str) -> None:
    update("agent_message_chunk", content={"type": "text", "text": text})


def is_allowed() -> bool:
    params = {"sessionId": "s", "toolCall": {"toolCallId": "t"}, "options": OPTIONS}
    send(id="ask", method="session/request_permission", params=params)
    return bool(receive()["result"]["outcome"].get("optionId") == "yes")


def work(behaviour: str) -> str:
    """Return the reason for stopping."""
    say("Let me see.")
    if behaviour == "hangs":
        while receive().get("method") != "session/cancel":
            pass
        return "cancelled"
    if behaviour == "strays":
        print("{half a line", flush=True)
        update("telepathy")
        send(id=0, method="fs/read_text_file", params={"sessionId": "s", "path": "/x"})
        receive()
    update("tool_call", toolCallId="t", title="rm -r build", kind="execute", status="pending")
    status = "completed" if behaviour != "asks" or is_allowed() else "failed"
    output = {"type": "content", "content": {"type": "text", "text": f"it {status}"}}
    update("tool_call_update", toolCallId="t", status=status, content=[output])
    say("All ")
    say("done.")
    return "refusal" if behaviour == "refuses" else "end_turn"


def main(behaviour: str) -> None:
    while True:
        request = receive()
        result: Json = {}
        if request["method"] == "initialize":
            result = {"protocolVersion": 1}
        elif behaviour == "logged-out":
            send(id=request["id"], error={"code": -32000, "message": "Who are you?"})
            continue
        elif request["method"] == "session/new":
            result = {"sessionId": "s", "configOptions": [{"id": "brain", "category": "model"}]}
        elif behaviour == "dies":
            sys.exit(0)
        elif request["method"] == "session/prompt":
            result = {"stopReason": work(behaviour)}
            update("usage_update", used=9, size=99, cost={"amount": 0.25, "currency": "USD"})
        send(id=request["id"], result=result)


if __name__ == "__main__":
    main(sys.argv[1])
