"""Restate virtual objects: one ctx.run per step, or one call to another object."""

import asyncio
import json
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import hypercorn
import hypercorn.asyncio
import restate
from peers.work import HOST, WARM_UP, Job, Workload, free_ports, pauses_until_up, server

NODE, INGRESS, ADMIN, SERVICE = free_ports(4)
SETTINGS = {
    "RESTATE_DISABLE_TELEMETRY": "true",
    "RESTATE_BIND_IP": HOST,
    "RESTATE_ADVERTISED_HOST": HOST,
    "RESTATE_BIND_PORT": str(NODE),
    "RESTATE_INGRESS__BIND_PORT": str(INGRESS),
    "RESTATE_ADMIN__BIND_PORT": str(ADMIN),
    "RESTATE_LISTEN_MODE": "tcp",
    "RESTATE_LOG_FILTER": "error",
}


def build_object(job: Job) -> restate.VirtualObject:
    entity = restate.VirtualObject("Entity")

    @entity.handler()
    async def run(ctx: restate.ObjectContext, steps: int) -> None:
        flow = ctx.key()

        # The SDK would hand a plain function to another thread.
        async def step() -> None:
            job.step(flow)

        for _ in range(steps):
            await ctx.run_typed("step", step)

    @entity.handler()
    async def answer(ctx: restate.ObjectContext) -> None:
        job.step(ctx.key().removeprefix("callee-"))

    @entity.handler()
    async def call(ctx: restate.ObjectContext, steps: int) -> None:
        for _ in range(steps):
            await ctx.generic_call("Entity", "answer", b"", key=f"callee-{ctx.key()}")

    return entity


def post(port: int, path: str, body: object) -> None:
    request = urllib.request.Request(
        f"http://{HOST}:{port}/{path}",
        json.dumps(body).encode(),
        {"content-type": "application/json"},
    )
    with urllib.request.urlopen(request, timeout=600) as response:
        response.read()


def post_when_up(port: int, path: str, body: object) -> None:
    for pause in pauses_until_up():
        with suppress(OSError):
            return post(port, path, body)
        time.sleep(pause)


def measure(job: Job) -> None:
    handler = "call" if job.workload is Workload.CALLS else "run"

    def run_all(steps: int) -> None:
        with ThreadPoolExecutor(len(job.flows)) as pool:
            list(pool.map(lambda flow: post(INGRESS, f"Entity/{flow}/{handler}", steps), job.flows))

    post_when_up(ADMIN, "deployments", {"uri": f"http://{HOST}:{SERVICE}"})
    post_when_up(INGRESS, f"Entity/{WARM_UP}/{handler}", 1)
    job.warmed_up()
    # Keeps the start-up of the other partitions out of the timing.
    run_all(0)
    time.sleep(1)
    with job.timed():
        run_all(job.each)


async def serve(job: Job) -> None:
    async def measure_then_stop() -> None:
        await asyncio.to_thread(measure, job)
        # Stopping cancels hypercorn's open connections, which asyncio would log.
        asyncio.get_running_loop().set_exception_handler(lambda loop, context: None)

    config = hypercorn.Config.from_mapping(
        bind=f"{HOST}:{SERVICE}",
        loglevel="CRITICAL",
        graceful_timeout=0,
        keep_alive_max_requests=10**9,
    )
    app = restate.app([build_object(job)])
    await hypercorn.asyncio.serve(app, config, shutdown_trigger=measure_then_stop)


if __name__ == "__main__":
    with server(["restate-server"], SETTINGS):
        asyncio.run(serve(Job.from_arguments()))
