"""Shared by the methods of sprint-orders. An entity's insets can import from its folder."""

import json
from typing import Any


def enter(effects: Any, order: str, phase: str, line: str, **further: str) -> None:
    state = json.dumps({"phase": phase, "order": order, **further})
    effects.write("state.md", f"```json\n{state}\n```\n")
    effects.append("narrative.md", line + "\n")
    print(line)
