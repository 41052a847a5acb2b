"""Each workload as a user would write it. `garden run main MESSAGE` starts it."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from peers.work import LINES, Job, Workload

# What the peers' steps do, line for line.
PYTHON = f"""\
```python
with open("{LINES}", "a") as file:
    file.write("{{{{flow}}}}\\n")
```
"""
# The same line, written exactly once even after a crash, which no peer's step promises.
EFFECT = f'```python\neffects.append("{LINES}", "{{{{flow}}}}\\n")\n```\n'
SHELL = f"```sh\necho {Workload.SHELL.flows[0]} >> {LINES}\n```\n"
DEFAULT_MAX_ACTIVATIONS = 100_000


@dataclass
class Program:
    files: dict[str, str]
    message: str


Writer = Callable[[Job], Program]


def loop(body: str) -> str:
    again = 'If {{left}} > 1, Do count with flow = "{{flow}}", left = {{left}} - 1'
    return f"# To count with flow, left\n\n{body}\n{again}\n"


def room_for(activations: int) -> dict[str, str]:
    if activations <= DEFAULT_MAX_ACTIVATIONS:
        return {}
    return {"garden.md": f"```settings\nmax-activations: {activations}\n```\n"}


def count(job: Job) -> str:
    return f"do count with flow = {job.flows[0]}, left = {job.each}"


def chain_of(step: str) -> Writer:
    return lambda job: Program({"main/entity.md": loop(step), **room_for(job.steps)}, count(job))


def calls(job: Job) -> Program:
    files = {
        "main/entity.md": loop('Have callee do answer with flow = "{{flow}}"\n'),
        "callee/entity.md": f"# To answer with flow\n\n{PYTHON}",
    }
    # The call, the callee's step and the return.
    return Program({**files, **room_for(3 * job.steps)}, count(job))


def spread(job: Job, callee: str, files: dict[str, str]) -> Program:
    main = (
        "# To spread with flows, left\n\n"
        f"Have {callee} do count with "
        'flow = "{{flow}}", left = {{left}} for each flow in {{flows}}\n'
    )
    return Program(
        {"main/entity.md": main, **files, **room_for(job.steps + 2)},
        f"do spread with flows = `{json.dumps(job.flows)}`, left = {job.each}",
    )


def one_entity(job: Job) -> Program:
    config = f"```settings\nconcurrency: {len(job.flows)}\n```\n"
    return spread(job, "worker", {"worker/entity.md": loop(PYTHON), "worker/config.md": config})


def an_entity_each(job: Job) -> Program:
    return spread(job, '"{{flow}}"', {f"{flow}/entity.md": loop(PYTHON) for flow in job.flows})
