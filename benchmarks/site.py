"""The static site beside the dashboard and the baseline app, in Chromium."""

import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.common import BenchmarkOptions, print_header
from benchmarks.pages import (
    JUMP_SLIDER_JS,
    REPEAT_COUNT,
    make_baseline_timer,
    measure_latency_ms,
    open_instrumented_page,
    print_median_comparison,
    serve_benchmarked_app,
)
from fosmo.site.build import build_site
from tests.browser.driver import launch_chromium, serve_app, serve_files, wait_until_idle


def _time_first_figure(browser: Any, url: str) -> float:
    """Seconds from navigation to the first figure, with an empty browser cache."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    start_time = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function("document.querySelector('.js-fill')", polling=20)
    seconds = time.perf_counter() - start_time
    wait_until_idle(page)
    page.close()
    return seconds


def benchmark_site(options: BenchmarkOptions) -> None:
    print_header("The static site", "Work | The site | Its peer | Ratio")
    with (
        tempfile.TemporaryDirectory() as output_directory,
        launch_chromium() as browser,
        serve_files(output_directory) as host,
    ):
        build_site(Path(output_directory))
        with serve_app() as server:
            samples = [
                (_time_first_figure(browser, host), _time_first_figure(browser, server.url)) for _ in range(6)
            ]
        print_median_comparison("The first picture, against the dashboard's", samples[1:], "{:.1f} s")
        if not options.baseline_app:
            return
        with serve_benchmarked_app(options.baseline_app) as peer:
            measure_baseline_ms = make_baseline_timer(browser, peer.url)
            page = open_instrumented_page(browser, f"{host}/?C=0.05&curve=C&rule=moving")
            samples = []
            for repeat_index in range(2 + REPEAT_COUNT):
                # A new seed for each repeat makes the jump a prefetch miss.
                page.get_by_role("spinbutton", name="Seed").fill(str(repeat_index + 1))
                page.keyboard.press("Enter")
                wait_until_idle(page, 100)
                slider = page.get_by_role("slider", name="Penalty C")
                site_ms = measure_latency_ms(page, partial(slider.evaluate, JUMP_SLIDER_JS, 4))
                page.wait_for_timeout(4000)  # Let prefetching finish, so that it does not slow the baseline.
                samples.append((site_ms, measure_baseline_ms()))
        print_median_comparison("A jump in C at μ = 1, against the baseline's step", samples[2:], "{:.0f} ms")
