"""Installs a peer under target/. Each function gives the folders to add to its PATH."""

import shutil
import subprocess
import sys
from pathlib import Path

from harness import TARGET

RESTATE = "@restatedev/restate-server@1.8.1"


class Unavailable(Exception):
    pass


def run(*command: str) -> None:
    try:
        subprocess.run(command, check=True, capture_output=True, text=True)
    except FileNotFoundError:
        raise Unavailable(f"installing it needs {command[0]}") from None
    except subprocess.CalledProcessError as error:
        raise Unavailable(f"{' '.join(command)} failed:\n{error.stderr[-500:]}") from None


def pip(*packages: str) -> list[Path]:
    constraints = str(Path(__file__).with_name("constraints.txt"))
    run(sys.executable, "-m", "pip", "install", "--constraint", constraints, *packages)
    return []


def langgraph() -> list[Path]:
    return pip("langgraph", "langgraph-checkpoint-sqlite")


def dbos() -> list[Path]:
    return pip("dbos")


def restate() -> list[Path]:
    pip("restate-sdk", "hypercorn")
    home = TARGET / "restate"
    # The server itself, without the Node process that would wrap it.
    native = "node_modules/@restatedev/restate-server-*/bin/restate-server"
    if not any(home.glob(native)):
        # Its only install script reports the download.
        run("npm", "install", "--prefix", str(home), "--ignore-scripts", "--no-audit", RESTATE)
    folders = [file.parent for file in home.glob(native)]
    if not folders:
        raise Unavailable(f"{RESTATE} has no build for this machine")
    return folders


def temporal() -> list[Path]:
    pip("temporalio")
    if shutil.which("temporal"):
        return []
    home = TARGET / "temporal"
    if not (home / "bin/temporal").exists():
        channel = ["--override-channels", "--channel", "conda-forge"]
        run("micromamba", "create", "--yes", "--prefix", str(home), *channel, "temporalio-cli")
    return [home / "bin"]
