"""The time that finding a step's changes adds to it, in a large git repository."""

import argparse
import statistics
import subprocess
from pathlib import Path

from harness import scratch_garden, timed

ROUNDS = 5
FILES_PER_FOLDER = 25
WRITES = "writes: **/*.md"
WROTE = "wrote: **"
# A method's name, what it adds to its settings, and its gate.
CASES = {
    "unchecked": ("", ""),
    "writes": (WRITES, ""),
    "wrote": ("", WROTE),
    "unchanged": ("", "unchanged: src/**"),
    "writes-and-wrote": (WRITES, WROTE),
}


def method(name: str, settings: str, gate: str) -> str:
    insets = {
        "sh": "echo >> notes.md",
        "settings": f"workdir: {{{{repo}}}}\n{settings}",
        "gate": gate,
    }
    fenced = (f"```{kind}\n{text}\n```\n" for kind, text in insets.items() if text)
    return f"# To {name} with repo\n\n" + "\n".join(fenced)


def sources(count: int) -> dict[str, str]:
    folders = (number // FILES_PER_FOLDER for number in range(count))
    return {
        f"src/{folder // 50}/{folder}/file{number}.rs": f"// file {number}\n" * 100
        for number, folder in enumerate(folders)
    }


def commit(repo: Path) -> None:
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0"]
    for args in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "all"]):
        subprocess.run([*git, *args], cwd=repo, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    files = parser.parse_args().files
    program = "\n".join(method(name, *case) for name, case in CASES.items())
    with scratch_garden(sources(files)) as repo, scratch_garden({"e/entity.md": program}) as root:
        commit(repo)
        seconds = {
            name: statistics.median(
                timed(root, "run", "e", f"do {name}", f"repo={repo}").seconds for _ in range(ROUNDS)
            )
            for name in CASES
        }
    unchecked = seconds.pop("unchecked")
    print(f"{files} files, the median of {ROUNDS}; the step alone takes {unchecked:.3f} s")
    for name, total in seconds.items():
        print(f"{name:<18} adds {total - unchecked:.3f} s")


if __name__ == "__main__":
    main()
