"""Burst load: many clients send the same request at once, while another measures slider latency."""

import asyncio
import json
import random
import re
import signal
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import psutil

from benchmarks.common import (
    BenchmarkOptions,
    check_result,
    list_server_processes,
    measure_memory_mb,
    print_header,
    print_row,
)
from benchmarks.large_inputs import make_csv
from benchmarks.simulated_client import LoadMetrics, SimulatedClient, connect_client
from tests.browser.driver import RUN_APP, serve_app

CLIENT_COUNT = 30
_make_cached_csv = cache(make_csv)


def _serialize_result(client: SimulatedClient) -> str:
    """The figure and the verdict as text, without the fit's duration."""
    figure = json.loads(json.loads(client.figure_json)["packed"])["view"]
    return re.sub(r"[\d.]+ m?s\b", "", json.dumps(figure)) + client.verdict


async def _open_page(client: SimulatedClient, query: str = "", page: str = "") -> None:
    await client.rerun(query, page)
    await client.run_finished.wait()


async def _open_digits(server: Any, client: SimulatedClient) -> str:
    await _open_page(client, "data=digits&mu=1.2")
    return _serialize_result(client)


async def _open_order_page(server: Any, client: SimulatedClient) -> str:
    await _open_page(client, page="order")
    check_result(client.verdict, "a visitor got no verdict")
    return _serialize_result(client)


async def _upload_csv(server: Any, client: SimulatedClient, row_count: int = 50_000) -> str:
    await _open_page(client)
    await client.upload_csv(server, _make_cached_csv(row_count))
    check_result(client.query.get("data") == "upload", "an upload was not taken")
    return _serialize_result(client)


async def _disconnect_during_svc_check(server: Any, client: SimulatedClient) -> str:
    """The client disconnects while SVC is training on 27,000 rows."""
    await _upload_csv(server, client, 38_600)
    await client.rerun(changed_settings={"full": "true"}, page="explore")
    await client.run_finished.wait()
    await client.rerun(id=client.expander_ids["Check against scikit-learn's SVC"], bool_value=True)
    while "SVC" not in client.progress_text:
        await asyncio.sleep(0.1)
    await asyncio.sleep(2)
    return _serialize_result(client)


Scenario = Callable[[Any, SimulatedClient], Awaitable[str]]
SCENARIOS: dict[str, tuple[Scenario, int]] = {
    "Open Digits at μ = 1.2": (_open_digits, CLIENT_COUNT),
    "Open Order": (_open_order_page, CLIENT_COUNT),
    "Upload 50,000 × 20, which is 9 MB": (_upload_csv, CLIENT_COUNT),
    "Leave during the SVC check on 27,000 rows": (_disconnect_during_svc_check, 3),
}


@dataclass
class BurstMetrics:
    results: list[str] = field(default_factory=list)
    slider_latencies: list[float] = field(default_factory=list)
    memory_samples_mb: list[float] = field(default_factory=list)
    seconds: float = 0.0
    cpu_seconds: Any = None  # [server, workers]
    seconds_until_idle: float = 0.0


def _measure_cpu_seconds(server: Any) -> Any:
    cpu_seconds = []
    for process in list_server_processes(server):
        with suppress(psutil.NoSuchProcess):
            cpu_seconds.append(sum(process.cpu_times()[:4]))
    return np.array([cpu_seconds[0], sum(cpu_seconds[1:])])


async def _wait_until_idle(server: Any) -> float:
    """Return the seconds until the server and its workers stop using the CPU."""
    start_time = time.monotonic()
    previous_cpu_seconds = -np.inf
    while (cpu_seconds := _measure_cpu_seconds(server).sum()) - previous_cpu_seconds > 0.05:
        previous_cpu_seconds = cpu_seconds
        await asyncio.sleep(0.5)
    return time.monotonic() - start_time - 0.5


async def _run_burst(
    server: Any, scenario: Scenario, client_count: int, measure_slider: bool
) -> BurstMetrics:
    burst = BurstMetrics()
    metrics = LoadMetrics()
    rng = random.Random(0)

    async def run_client() -> None:
        async with connect_client(server, metrics) as client:
            burst.results.append(await scenario(server, client))

    async with connect_client(server, metrics) as slider_client:
        await _open_page(slider_client, "data=circles")
        await _wait_until_idle(server)
        start_time = time.monotonic()
        initial_cpu_seconds = _measure_cpu_seconds(server)
        clients = asyncio.gather(*(run_client() for _ in range(client_count)))
        while not clients.done():
            if measure_slider:
                send_time = await slider_client.move_random_slider(rng)
                while not slider_client.figure_time:
                    await asyncio.sleep(0.01)
                burst.slider_latencies.append(slider_client.figure_time - send_time)
            burst.memory_samples_mb.append(measure_memory_mb(server))
            await asyncio.wait([clients], timeout=0.5)
        await clients
        burst.seconds = time.monotonic() - start_time
        burst.cpu_seconds = _measure_cpu_seconds(server) - initial_cpu_seconds
    burst.seconds_until_idle = await _wait_until_idle(server)
    burst.memory_samples_mb.append(measure_memory_mb(server))
    check_result(not metrics.errors, metrics.errors[:1])
    return burst


def _run_burst_on_new_server(scenario: Scenario, client_count: int, measure_slider: bool) -> BurstMetrics:
    with serve_app((*RUN_APP, "--server.enableXsrfProtection=false")) as server:
        burst = asyncio.run(_run_burst(server, scenario, client_count, measure_slider))
        processes = list_server_processes(server)
        server.send_signal(signal.SIGINT)
        check_result(server.wait(5) == 0, "the server did not end cleanly on Ctrl-C")
        psutil.wait_procs(processes, 1)
        statuses = {process.status() for process in processes if process.is_running()}
        check_result(statuses <= {psutil.STATUS_ZOMBIE}, "a worker outlived the server")
    return burst


def benchmark_bursts(options: BenchmarkOptions) -> None:
    columns = "They do | Visitors | Alone | All together | Slider, 95th percentile | Peak memory | Idle after"
    print_header("Rushes", columns)
    for name, (scenario, client_count) in SCENARIOS.items():
        single = _run_burst_on_new_server(scenario, 1, measure_slider=False)
        burst = _run_burst_on_new_server(scenario, client_count, measure_slider=True)
        check_result(set(burst.results) == set(single.results), f"{name}: not a single client's result")
        durations = f"{single.seconds:.1f} s", f"{burst.seconds:.1f} s"
        latency_ms = 1000 * np.percentile(burst.slider_latencies, 95)
        latency = f"{latency_ms:.0f} ms of {len(burst.slider_latencies)} moves"
        memory = f"{max(burst.memory_samples_mb):,.0f} MB"
        print_row(name, client_count, *durations, latency, memory, f"{burst.seconds_until_idle:.1f} s")
        if scenario is _open_order_page:
            single_cpu = single.cpu_seconds
            burst_cpu = _run_burst_on_new_server(scenario, client_count, measure_slider=False).cpu_seconds
    print(
        "\nOrder's processor time, with no bystander. For one visitor the server takes "
        f"{single_cpu[0]:.1f} s and the workers {single_cpu[1]:.1f} s. For {CLIENT_COUNT} they take "
        f"{burst_cpu[0]:.1f} s and {burst_cpu[1]:.1f} s, which is "
        f"{burst_cpu.sum() / single_cpu.sum():.2f}× in all."
    )
