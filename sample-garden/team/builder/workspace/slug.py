"""Turns a title into the last part of a URL."""

import re

# Each pattern is replaced, in this order, before the words are picked out.
RULES: list[tuple[str, str]] = [
    ("'", ""),
]


def slug(title: str) -> str:
    text = title.lower()
    for pattern, words in RULES:
        text = re.sub(pattern, words, text)
    return "-".join(re.findall(r"\w+", text))
