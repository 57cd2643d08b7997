"""The job queue, with real worker processes."""

import os
import resource
import time
from concurrent.futures import ThreadPoolExecutor, wait

import psutil
import pytest
from dask.distributed import LocalCluster

from fosmo.dashboard.execution.results import format_eta
from fosmo.data import DataError
from fosmo.data.limits import check_line_count
from fosmo.jobs import job_queue
from fosmo.jobs.cache import ResultCache
from fosmo.jobs.job_queue import Task, subscribe_to_jobs
from fosmo.jobs.workers import JobCancelledError
from fosmo.solvers import ProgressContext
from fosmo.solvers.checks import UnsolvableError


@pytest.fixture(scope="module")
def single_worker_executor():
    with ThreadPoolExecutor(1) as executor:
        yield executor
        executor.submit(lambda: job_queue._thread_state.worker.terminate())


@pytest.fixture
def isolated_queue(monkeypatch, single_worker_executor):
    monkeypatch.setattr(
        job_queue, "_executors", {True: single_worker_executor, False: single_worker_executor}
    )
    monkeypatch.setattr(job_queue, "_jobs", {})
    monkeypatch.setattr(job_queue, "SUBSCRIPTION_TTL_SECONDS", 1e9)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def run_to_completion(compute, timeout_seconds=600):
    (job,) = subscribe_to_jobs("session", [Task(object(), compute, timeout_seconds)])
    return job.future.result(60)


def make_wait_for_file(path):
    def compute(progress: ProgressContext):
        while not path.exists():
            progress.report_progress(0.5)
            time.sleep(0.01)
        return os.getpid()

    return compute


@pytest.mark.slow
def test_a_job_runs_once_and_continues_while_it_has_a_subscriber(isolated_queue, tmp_path):
    task = Task("study", make_wait_for_file(tmp_path / "go"))
    (job,) = {job for subscriber in range(30) for job in subscribe_to_jobs(subscriber, [task])}
    (queued_job,) = subscribe_to_jobs("other", [Task("next", lambda progress: 7)])
    wait_until(lambda: job.fraction_done == 0.5)
    assert (job.get_queue_position(), queued_job.get_queue_position()) == (0, 1)
    assert "number 1 in the queue" in format_eta([queued_job], [1], 1)
    job.start_time = time.monotonic() - 34
    assert format_eta([job], [1, 3], 3.5) == ": about 4 minutes left"
    for subscriber in range(29):
        subscribe_to_jobs(subscriber, [])
    assert wait([job.future], 0.5).not_done
    (tmp_path / "go").touch()
    assert job.future.result(60).value != os.getpid() and queued_job.future.result(60) == (7, False)


def test_an_abandoned_job_is_cancelled_and_its_worker_is_reused(isolated_queue, tmp_path, monkeypatch):
    worker_pid = run_to_completion(lambda progress: os.getpid()).value
    (job,) = subscribe_to_jobs("session", [Task("study", make_wait_for_file(tmp_path / "never"))])
    wait_until(lambda: job.fraction_done)
    monkeypatch.setattr(job_queue, "CANCEL_GRACE_SECONDS", 60)
    job.renewal_times["session"] -= 2e9  # The subscription has expired.
    assert isinstance(job.future.exception(60), JobCancelledError) and not job_queue.has_job("study")
    assert run_to_completion(lambda progress: os.getpid()).value == worker_pid


def test_an_uninterruptible_job_is_terminated_with_its_worker(isolated_queue):
    def ignore_cancellation(progress: ProgressContext):
        progress.report_progress(0.5)
        time.sleep(600)

    worker_pid = run_to_completion(lambda progress: os.getpid()).value
    (job,) = subscribe_to_jobs("session", [Task("svc", ignore_cancellation)])
    wait_until(lambda: job.fraction_done)
    subscribe_to_jobs("session", [])
    assert job.future.exception(60) and not psutil.pid_exists(worker_pid)


@pytest.mark.slow
def test_a_shutdown_cancels_a_job_that_has_subscribers(isolated_queue, tmp_path, monkeypatch):
    (job,) = subscribe_to_jobs("session", [Task("study", make_wait_for_file(tmp_path / "never"))])
    wait_until(lambda: job.fraction_done)
    monkeypatch.setattr(job_queue, "shutdown_checks", [lambda: True])
    assert isinstance(job.future.exception(60), JobCancelledError)


@pytest.mark.slow
def test_a_dead_worker_raises_an_error_and_is_replaced(isolated_queue):
    def exceed_memory_limit(progress: ProgressContext):
        from fosmo.jobs import workers

        workers.MAX_WORKER_BYTES = 1 << 20
        time.sleep(600)

    with pytest.raises(UnsolvableError, match="worker process stopped"):
        run_to_completion(exceed_memory_limit)
    assert run_to_completion(lambda progress: 1).value == 1


@pytest.mark.parametrize("fault", ["missing", "full", "emptied during the job"])
def test_a_job_does_not_depend_on_the_temporary_directory(isolated_queue, tmp_path, monkeypatch, fault):
    temporary_directory = tmp_path / "temp"
    monkeypatch.setattr("tempfile.tempdir", str(temporary_directory))
    if fault != "missing":
        temporary_directory.mkdir()

    def compute(progress: ProgressContext):
        for path in temporary_directory.glob("fosmo-progress-*"):
            path.unlink()
        progress.report_progress(0.5)
        return 7

    def compute_on_full_disk(progress: ProgressContext):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))  # Every write to a file now fails.
        try:
            progress.report_progress(0.5)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        return 7

    assert run_to_completion(compute_on_full_disk if fault == "full" else compute).value == 7
    assert list(temporary_directory.glob("fosmo-progress-*")) == []


def test_the_timeout_counts_cpu_time_and_not_sleep(isolated_queue):
    def busy_wait(progress: ProgressContext):
        while not progress.is_expired:
            pass

    assert (
        not run_to_completion(lambda progress: time.sleep(0.3), 0.2).timed_out
        and run_to_completion(busy_wait, 0.2).timed_out
    )


def test_a_scheduler_address_sends_jobs_to_a_dask_cluster(monkeypatch, tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path, "protocol": "tcp"}
    with LocalCluster(n_workers=1, processes=False, **options) as cluster, ThreadPoolExecutor(1) as executor:
        monkeypatch.setattr(job_queue, "DASK_ADDRESS", cluster.scheduler_address)
        monkeypatch.setattr(job_queue, "_executors", {True: executor})
        monkeypatch.setattr(job_queue, "_jobs", {})
        monkeypatch.setattr(job_queue, "SUBSCRIPTION_TTL_SECONDS", 1e9)

        def get_worker_address(progress: ProgressContext):
            from distributed import get_worker

            return get_worker().address

        assert run_to_completion(get_worker_address).value == cluster.workers[0].address
        (job,) = subscribe_to_jobs("session", [Task("study", make_wait_for_file(tmp_path / "never"))])
        wait_until(lambda: job.fraction_done == 0.5)
        subscribe_to_jobs("session", [])
        assert isinstance(job.future.exception(60), JobCancelledError)


def test_tasks_for_different_caches_get_separate_jobs(isolated_queue, tmp_path):
    tasks = [Task((ResultCache(1), "same data and settings"), lambda progress: 1) for _ in range(2)]
    assert (
        len({job for subscriber, task in enumerate(tasks) for job in subscribe_to_jobs(subscriber, [task])})
        == 2
    )


def test_check_lines_rejects_too_many_rows_but_ignores_blank_lines():
    with pytest.raises(DataError, match="over 500,000 rows"):
        check_line_count(b"x,y\r\n" + b"1,a\r\n" * 600_000)
    check_line_count(b"x,y\r\n1,a\r\n" + b",\r\n" * 1_048_000)
