"""Temporal's dev server on a SQLite file, tuned: one activity per step."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from peers.work import HOST, WARM_UP, Job, free_ports, pauses_until_up, server
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

(PORT,) = free_ports(1)
SERVER = f"""
    temporal server start-dev --headless --ip {HOST} --port {PORT} --log-level error
    --db-filename state.db --sqlite-pragma journal_mode=WAL --sqlite-pragma synchronous=FULL
    --dynamic-config-value frontend.enableServerVersionCheck=false
    --dynamic-config-value system.enableActivityEagerExecution=true
    --dynamic-config-value history.transferProcessorMaxPollRPS=10000
"""


@workflow.defn
class Flow:
    @workflow.run
    async def run(self, flow: str, steps: int) -> None:
        limit = timedelta(minutes=1)
        for _ in range(steps):
            await workflow.execute_activity("step", flow, start_to_close_timeout=limit)


async def connect() -> Client:
    for pause in pauses_until_up():
        with suppress(RuntimeError):
            return await Client.connect(f"{HOST}:{PORT}")
        await asyncio.sleep(pause)


async def measure(job: Job) -> None:
    client = await connect()

    @activity.defn
    async def step(flow: str) -> None:
        job.step(flow)

    async def run(flow: str, steps: int) -> None:
        await client.execute_workflow(Flow.run, args=[flow, steps], id=flow, task_queue="bench")

    async with Worker(
        client,
        task_queue="bench",
        workflows=[Flow],
        activities=[step],
        workflow_runner=UnsandboxedWorkflowRunner(),
    ):
        await run(WARM_UP, 1)
        job.warmed_up()
        with job.timed():
            await asyncio.gather(*(run(flow, job.each) for flow in job.flows))


if __name__ == "__main__":
    with server(SERVER.split(), {"TEMPORAL_VERSION_CHECK_DISABLED": "1"}):
        asyncio.run(measure(Job.from_arguments()))
