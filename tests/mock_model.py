#!/usr/bin/env python3
"""A scripted stand-in for model APIs, for testing coding-agent CLIs offline.

Speaks the streaming forms of Anthropic Messages, OpenAI Responses, OpenAI chat
completions and Gemini generateContent on 127.0.0.1. Every reply reports 1000
input and 50 output tokens. The port is printed once the server is listening.

A script is a JSON list of rules. The first rule whose `when` occurs in a request
applies: the model runs its `command`, if it has one, and then answers `say`.
With `repeat` it runs the command for ever, and with `status` it fails with that.
With `tool` it calls that tool with `args`, and with `echo` it says what came back.
"""

from __future__ import annotations

import argparse
import itertools
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
Encoder = Callable[[str, "Call | None", list[str]], Iterator[Json]]

GREETING = "Hello from the mock."
TOKENS_IN, TOKENS_OUT = 1000, 50
# Each CLI's shell tool, and the argument that carries the command.
SHELL_TOOLS = {
    "Bash": "command",
    "bash": "command",
    "exec_command": "cmd",
    "shell_command": "command",
    "run_shell_command": "command",
}
ERRORS = {
    401: ("authentication_error", "UNAUTHENTICATED", "Invalid API key"),
    429: ("rate_limit_error", "RESOURCE_EXHAUSTED", "Rate limit exceeded"),
    500: ("api_error", "INTERNAL", "Internal server error"),
}
serial = itertools.count(1)


@dataclass(frozen=True)
class Call:
    """One tool call that the mock model makes."""

    name: str
    args: Json | str  # A string is the raw input of a Responses "custom" tool.


def anthropic(model: str, call: Call | None, chunks: list[str]) -> Iterator[Json]:
    n = next(serial)
    yield {
        "type": "message_start",
        "message": {
            "id": f"msg_{n}",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [],
            "stop_reason": None,
            "usage": {"input_tokens": TOKENS_IN, "output_tokens": 1},
        },
    }
    if call:
        block = {"type": "tool_use", "id": f"toolu_{n}", "name": call.name, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(call.args)}]
    else:
        block = {"type": "text", "text": ""}
        deltas = [{"type": "text_delta", "text": chunk} for chunk in chunks]
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {
        "type": "message_delta",
        "usage": {"output_tokens": TOKENS_OUT},
        "delta": {"stop_reason": "tool_use" if call else "end_turn"},
    }
    yield {"type": "message_stop"}


def responses(model: str, call: Call | None, chunks: list[str]) -> Iterator[Json]:
    n = next(serial)
    head = {"id": f"resp_{n}", "model": model, "created_at": 0}
    yield {"type": "response.created", "response": head}
    item: Json
    if call:
        item = {"id": f"fc_{n}", "call_id": f"call_{n}", "name": call.name}
        if isinstance(call.args, str):
            item |= {"type": "custom_tool_call", "input": call.args}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call.args)}
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
    else:
        item = {"type": "message", "id": f"msg_{n}", "role": "assistant", "content": []}
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
        for chunk in chunks:
            yield {
                "type": "response.output_text.delta",
                "item_id": item["id"],
                "output_index": 0,
                "content_index": 0,
                "delta": chunk,
            }
        item = {**item, "content": [{"type": "output_text", "text": "".join(chunks)}]}
    item = {**item, "status": "completed"}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {
        "type": "response.completed",
        "response": {
            **head,
            "output": [item],
            "usage": {
                "input_tokens": TOKENS_IN,
                "output_tokens": TOKENS_OUT,
                "total_tokens": TOKENS_IN + TOKENS_OUT,
            },
        },
    }


def chat(model: str, call: Call | None, chunks: list[str]) -> Iterator[Json]:
    n = next(serial)
    head = {"id": f"chat_{n}", "object": "chat.completion.chunk", "model": model}
    deltas: list[Json] = [{"content": chunk} for chunk in chunks]
    if call:
        deltas = [
            {
                "tool_calls": [
                    {
                        "index": 0,
                        "id": f"call_{n}",
                        "type": "function",
                        "function": {"name": call.name, "arguments": json.dumps(call.args)},
                    }
                ]
            }
        ]
    for delta in deltas:
        yield {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    reason = "tool_calls" if call else "stop"
    yield {
        **head,
        "choices": [{"index": 0, "delta": {}, "finish_reason": reason}],
        "usage": {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT},
    }


def gemini(model: str, call: Call | None, chunks: list[str]) -> Iterator[Json]:
    parts: list[Json] = [{"text": chunk} for chunk in chunks]
    if call:
        parts = [{"functionCall": {"name": call.name, "args": call.args}}]
    for part in parts[:-1]:
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts[-1:]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": TOKENS_IN,
            "candidatesTokenCount": TOKENS_OUT,
            "totalTokenCount": TOKENS_IN + TOKENS_OUT,
        },
    }


ROUTES: dict[str, Encoder] = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
    ":streamGenerateContent": gemini,
}


def walk(value: Any) -> Iterator[Json]:
    """Yield every object nested in a JSON value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from walk(child)


def is_tool_result(node: Json) -> bool:
    return (
        node.get("type") in ("tool_result", "function_call_output", "custom_tool_call_output")
        or node.get("role") == "tool"
        or "functionResponse" in node
    )


def choose_rule(body: Json, script: list[Json]) -> Json:
    texts = [value for node in walk(body) for value in node.values() if isinstance(value, str)]
    return next((rule for rule in script if any(rule.get("when", "") in t for t in texts)), {})


def choose_call(body: Json, rule: Json) -> Call | None:
    """Return the tool call to make, or None to answer with text."""
    nodes = list(walk(body))
    if not rule.get("repeat") and any(map(is_tool_result, nodes)):
        return None
    offered = {node["name"] for node in nodes if isinstance(node.get("name"), str)}
    if rule.get("tool") in offered:
        return Call(rule["tool"], rule["args"])
    if "command" not in rule:
        return None
    for name, key in SHELL_TOOLS.items():
        if name in offered:
            return Call(name, {key: rule["command"]})
    if "exec" in offered:  # Codex offers its shell only through a JavaScript tool.
        return Call(
            "exec", f"text(await tools.exec_command({json.dumps({'cmd': rule['command']})}))"
        )
    return None  # A side request without tools, such as a session title.


class Handler(BaseHTTPRequestHandler):
    script: list[Json]

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""

    def do_GET(self) -> None:
        self.send_json(404, {"error": {"message": "Not found"}})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        rule = choose_rule(body, self.script)
        path = self.path.partition("?")[0]
        encoder = next((e for suffix, e in ROUTES.items() if path.endswith(suffix)), None)
        if code := rule.get("status"):
            kind, status, message = ERRORS[code]
            self.send_json(
                code,
                {
                    "type": "error",
                    "error": {"type": kind, "code": code, "status": status, "message": message},
                },
            )
        elif encoder is None:
            self.send_json(404, {"error": {"message": "Not found"}})
        else:
            results = [node for node in walk(body) if is_tool_result(node)]
            say = json.dumps(results) if rule.get("echo") else rule.get("say", GREETING)
            chunks = re.split(r"(?<= )(?=.)", say)
            events = encoder(body.get("model", ""), choose_call(body, rule), chunks)
            self.stream(events, encoder is chat)

    def send_json(self, status: int, body: Json) -> None:
        payload = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def stream(self, events: Iterator[Json], send_done: bool) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        try:
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            if send_done:
                self.wfile.write(b"data: [DONE]\n\n")
        except ConnectionError:
            pass  # The client was cancelled.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=json.loads)
    Handler.script = parser.parse_args().script
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
