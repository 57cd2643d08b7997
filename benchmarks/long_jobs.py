"""The latency of the dashboard's longest jobs in Chromium, each on a server with an empty cache."""

import time
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.common import BenchmarkOptions, format_ratio, make_scaled_clusters, print_header, print_row
from benchmarks.large_inputs import make_csv
from benchmarks.pages import serve_benchmarked_app
from fosmo.data import write_csv
from tests.browser.driver import (
    NAVIGATE_SCRIPT,
    ROOT,
    get_query,
    launch_chromium,
    serve_app,
    upload_file,
    wait_until_idle,
)

TIMEOUT_MS = 300_000


def _open_idle_page(browser: Any, server: Any) -> Any:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(TIMEOUT_MS)
    page.goto(f"{server.url}/data")
    page.wait_for_selector(".main-svg")
    wait_until_idle(page, 3000)  # The workers start meanwhile.
    return page


def _time_navigation_to_selector(page: Any, url: str, selector: str) -> float:
    start_time = time.perf_counter()
    page.evaluate(NAVIGATE_SCRIPT, url)
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector, polling=50)
    return time.perf_counter() - start_time


def _time_order_verdict(browser: Any, app_path: Path, query_string: str) -> float:
    with serve_benchmarked_app(app_path) as server:
        page = _open_idle_page(browser, server)
        start_time = time.perf_counter()
        page.goto(f"{server.url}/order?{query_string}")
        page.wait_for_function("document.body.innerText.includes('beats μ = 1')", polling=100)
        seconds = time.perf_counter() - start_time
        page.close()
        return seconds


def benchmark_long_jobs(options: BenchmarkOptions) -> None:
    print_header(
        "Order, from loading the page to its verdict", "Data | Rule | Time | The other checkout | Ratio"
    )
    with launch_chromium() as browser:
        for name, rule in (
            ("moons", "paper"),
            ("sonar", "paper"),
            ("cancer", "paper"),
            ("moons", "gradient"),
        ):
            query_string = f"data={name}&rule={rule}"
            seconds = _time_order_verdict(browser, ROOT / "app.py", query_string)
            cells = ["", ""]
            if options.previous_app and rule == "paper":
                previous_seconds = _time_order_verdict(browser, options.previous_app, query_string)
                cells = [f"{previous_seconds:.1f} s", format_ratio(previous_seconds / seconds)]
            print_row(name, rule, f"{seconds:.1f} s", *cells)

        print_header("The first answer to a long job", "Work | Time")
        X, y = make_scaled_clusters(3000, 20, 50)
        many_classes_csv = write_csv(
            pd.DataFrame(X).add_prefix("x").assign(label=[f"class {label}" for label in y])
        )
        cases = [
            ("Order on Digits", None, "/order?data=digits", "sweep .main-svg"),
            ("Tuning on 50 classes", many_classes_csv, "/tuning?", "swarm .main-svg"),
            ("μ = 1.3 on 50,000 rows", make_csv(50_000), "/?mu=1.3", "boundary .main-svg"),
        ]
        for path in options.upload_directory.glob("titanic.csv") if options.upload_directory else ():
            cases.append(
                ("Model on Titanic, to its test scores", path.read_bytes(), "/model?", "search .textpoint")
            )
        for title, content, url, key_selector in cases:
            with serve_app() as server:
                page = _open_idle_page(browser, server)
                if content:
                    upload_file(page, "mine.csv", content)
                    page.wait_for_url("**/*file=*")
                    wait_until_idle(page)
                    url += f"&data=upload&file={get_query(page)['file']}"
                seconds = _time_navigation_to_selector(page, url, f".st-key-{key_selector}")
                print_row(title, f"{seconds:.1f} s")
                page.close()
