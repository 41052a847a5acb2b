"""DBOS with a SQLite system database, tuned to WAL mode: one @DBOS.step per step."""

import sqlite3
from contextlib import closing
from pathlib import Path

from dbos import DBOS
from peers.work import WARM_UP, Job


def main(job: Job) -> None:
    @DBOS.step()
    def step(flow: str) -> None:
        job.step(flow)

    @DBOS.workflow()
    def run(flow: str, steps: int) -> None:
        for _ in range(steps):
            step(flow)

    file = Path("state.db").resolve()
    # The mode is a property of the file, so DBOS inherits it.
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    DBOS(
        config={
            "name": "bench",
            "system_database_url": f"sqlite:///{file}",
            "enable_otlp": False,
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
    try:
        run(WARM_UP, 1)
        job.warmed_up()
        with job.timed():
            for handle in [DBOS.start_workflow(run, flow, job.each) for flow in job.flows]:
                handle.get_result()
    finally:
        DBOS.destroy()


if __name__ == "__main__":
    main(Job.from_arguments())
