"""Load test of one local server: 30 simulated clients move sliders while another runs PSO repeatedly."""

import asyncio
import random
import time
from typing import Any

import numpy as np

from benchmarks.common import BenchmarkOptions, check_result, measure_memory_mb, print_header, print_row
from benchmarks.simulated_client import LoadMetrics, connect_client
from tests.browser.driver import serve_app

CLIENT_COUNT = 30
PAUSE_RANGE_SECONDS = (2.0, 5.0)
DATASET_NAMES = ("moons", "moons", "circles", "xor", "spirals", "iris", "sonar", "cancer")
PSO_QUERY = "data=cancer&dps=0&use_target=false&patience=200"


async def _run_client(server: Any, index: int, metrics: LoadMetrics, deadline: float) -> None:
    rng = random.Random(index)
    await asyncio.sleep(rng.uniform(0, 10))
    async with connect_client(server, metrics) as client:
        if index == CLIENT_COUNT:
            await client.rerun(PSO_QUERY, "tuning")
            while not client.url_component_id:
                await asyncio.sleep(0.1)
            while time.monotonic() < deadline:
                metrics.pso_run_count += 1
                await client.rerun(changed_settings={"seed": str(metrics.pso_run_count)}, page="tuning")
                await asyncio.wait(
                    [asyncio.create_task(client.run_finished.wait())], timeout=deadline - time.monotonic()
                )
        else:
            await client.rerun(f"data={DATASET_NAMES[index % len(DATASET_NAMES)]}&seed={index % 5}")
            await client.run_finished.wait()
        while time.monotonic() < deadline:
            send_time = await client.move_random_slider(rng)
            await asyncio.sleep(rng.uniform(*PAUSE_RANGE_SECONDS))
            # A response that has not arrived by the next move has infinite latency.
            metrics.figure_latencies.append(client.figure_time - send_time if client.figure_time else np.inf)
            metrics.run_latencies.append(client.finish_time - send_time if client.finish_time else np.inf)


async def _run_load_test(server: Any, seconds: float) -> tuple[LoadMetrics, list[float]]:
    metrics = LoadMetrics()
    memory_samples_mb = []
    deadline = time.monotonic() + seconds
    clients = asyncio.gather(
        *(_run_client(server, index, metrics, deadline) for index in range(CLIENT_COUNT + 1))
    )
    for _ in range(10):
        await asyncio.sleep(seconds / 10)
        memory_samples_mb.append(measure_memory_mb(server))
    await asyncio.wait_for(clients, 60)
    return metrics, memory_samples_mb


def benchmark_classroom(options: BenchmarkOptions) -> None:
    with serve_app() as server:
        metrics, memory_samples_mb = asyncio.run(_run_load_test(server, 60 * options.minutes))
    check_result(not metrics.errors, metrics.errors[:1])
    print_header(
        f"{CLIENT_COUNT} visitors and a swarm, for {options.minutes:g} minutes",
        "From a move to | Median | 95th percentile | Under 1 s",
    )
    latencies = {"its picture": metrics.figure_latencies, "the end of its run": metrics.run_latencies}
    for title, seconds in latencies.items():
        median_ms, p95_ms = 1000 * np.percentile(seconds, (50, 95), method="higher")
        print_row(title, f"{median_ms:.0f} ms", f"{p95_ms:.0f} ms", f"{np.mean(np.less(seconds, 1)):.1%}")
    print(
        f"\n{len(metrics.run_latencies):,} moves and no error. "
        "The memory of all processes at each tenth of the time, in MB: "
        f"{', '.join(f'{size:.0f}' for size in memory_samples_mb)}."
    )
