"""Worker processes that hang, are killed or raise, and the error log."""

import subprocess
import sys
import time
from functools import partial
from queue import SimpleQueue

import psutil
import pytest

import annotator
from annotator import cli, error_log
from annotator.errors import UserError
from annotator.hits import Query
from annotator.workers import jobs, search_worker
from annotator.workers import process as workers_process
from annotator.workers.jobs import Job
from annotator.workers.process import WorkerProcess
from annotator.workers.supervision import SupervisedWorker, WorkerRestarting

CONFIDENTIAL_TEXT = "机密文本"


def start_suspended_import(project_builder):
    """Start an import job and suspend its process partway through."""
    lines, messages = project_builder.directory / "lines.txt", SimpleQueue()
    lines.write_text("".join(f"第{n}行。\n" for n in range(20_000)), encoding="utf-8")
    job = Job(
        messages.put, project_builder.project, annotator.import_files, [lines], plain_as="lines"
    )
    while (message := messages.get(timeout=120)).task != "Importing" or message.done < 2_000:
        pass
    psutil.Process(job.worker.process.pid).suspend()

    return job


def assert_import_left_nothing(project_builder):
    assert project_builder.project.list_document_ids() == []
    assert annotator.check(project_builder.path) == []
    project_builder.add_document(
        "张三来了。"
    )  # Succeeds only if the job's write lock was released.


def test_hung_job_is_terminated(project_builder, monkeypatch):
    monkeypatch.setattr(workers_process, "_POLL_INTERVAL_SECONDS", 0.1)
    with pytest.raises(UserError, match=r"Nothing is left half done\.\nIt did not respond"):
        start_suspended_import(project_builder).future.result(120)
    assert_import_left_nothing(project_builder)


def test_cancel_terminates_unresponsive_job(project_builder, monkeypatch):
    monkeypatch.setattr(jobs, "_CANCEL_TIMEOUT_SECONDS", 0.05)
    job = start_suspended_import(project_builder)
    job.cancel()
    assert job.future.result(120) is None
    assert_import_left_nothing(project_builder)


def test_crashing_worker_is_restarted_twice_and_then_abandoned(tmp_path):
    messages, path = SimpleQueue(), tmp_path / "missing.annotator"
    worker = SupervisedWorker(
        messages.put, search_worker.run_search_worker, path, failure_summary="It stopped."
    )
    worker.start()
    *restarts, failure = (messages.get(timeout=120) for _ in range(3))
    assert restarts == [WorkerRestarting()] * 2 and worker.worker is None
    assert failure.message.startswith("It stopped.\n") and path.name in failure.message


def test_worker_times_out_only_with_pending_request(project_builder, monkeypatch):
    project_builder.add_document("张三来了。")
    messages = SimpleQueue()
    worker = WorkerProcess(messages.put, search_worker.run_search_worker, project_builder.path)
    worker.send((1, Query("张三")))
    monkeypatch.setattr(workers_process, "_POLL_INTERVAL_SECONDS", 0.02)
    monkeypatch.setattr(workers_process, "_MAX_IDLE_POLLS", 1_000)
    while not messages.get(timeout=120).is_finished:
        pass
    monkeypatch.setattr(workers_process, "_MAX_IDLE_POLLS", 3)
    process = psutil.Process(worker.process.pid)
    process.suspend()
    with pytest.raises(psutil.TimeoutExpired):
        process.wait(0.3)
    worker.send((2, Query("张三")))
    assert messages.get(timeout=120) is None
    assert "did not respond" in worker.exit_reason and not process.is_running()


_PARENT_SCRIPT = """
import sys, time, pathlib, queue
from annotator.hits import Query
from annotator.workers import process, search_worker
messages = queue.SimpleQueue()
path = pathlib.Path(sys.argv[1])
worker = process.WorkerProcess(messages.put, search_worker.run_search_worker, path)
worker.send((1, Query("(啊+)+$", regex=True)))
messages.get()
print(worker.process.pid, flush=True)
time.sleep(60)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it ends once the call returns")
def test_busy_worker_exits_when_parent_is_killed(project_builder):
    project_builder.add_document("啊" * 80 + "。")
    with subprocess.Popen(
        [sys.executable, "-c", _PARENT_SCRIPT, project_builder.path], stdout=-1
    ) as parent:
        orphan = psutil.Process(int(parent.stdout.readline()))
        initial_cpu_seconds = orphan.cpu_times().user
        # Wait until the regex match is running.
        while orphan.cpu_times().user < initial_cpu_seconds + 0.2:
            time.sleep(0.01)
        parent.kill()
    try:
        orphan.wait(10)
    except psutil.TimeoutExpired:
        # A container may have no init process to reap it.
        is_dead = orphan.status() == psutil.STATUS_ZOMBIE
        orphan.kill()
        assert is_dead


def read_error_log():
    return error_log.get_log_path().read_text(encoding="utf-8")


def test_worker_error_is_reported_and_logged_without_document_text(project_builder, capfd):
    source = project_builder.write_file("in.jsonl", [{"text": CONFIDENTIAL_TEXT}])
    operation = partial(annotator.import_files, duplicates=CONFIDENTIAL_TEXT)
    job = Job(SimpleQueue().put, project_builder.project, operation, [source])
    message = str(job.future.exception(120))
    assert str(error_log.get_log_path()) in message
    assert "builtins.ValueError" in read_error_log() and "import_files" in read_error_log()
    assert CONFIDENTIAL_TEXT not in read_error_log() + message + capfd.readouterr().err


def test_unexpected_cli_error_prints_message_without_traceback(
    project_builder, monkeypatch, capsys
):
    def raise_error(*_):
        with project_builder.project.database.begin_read() as connection:
            try:
                connection.exec_driver_sql(
                    f"SELECT {CONFIDENTIAL_TEXT} WHERE ?", (CONFIDENTIAL_TEXT,)
                )
            except Exception as error:
                raise KeyError(CONFIDENTIAL_TEXT) from error

    monkeypatch.setattr("annotator.maintenance.integrity.check", raise_error)
    monkeypatch.setattr(sys, "argv", ["annotator", "check", str(project_builder.path)])
    monkeypatch.setattr("warnings.showwarning", None)
    with pytest.raises(SystemExit, match="70"):
        cli.main()
    stderr = capsys.readouterr().err
    assert "Something went wrong" in stderr and "Traceback" not in stderr
    assert "KeyError" in read_error_log() and "sqlite3.OperationalError (1)" in read_error_log()
    assert CONFIDENTIAL_TEXT not in read_error_log() + stderr


def test_error_log_is_bounded_and_unwritable_log_still_reports_error(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(error_log, "get_log_path", lambda: tmp_path / "log" / "errors.log")
    (tmp_path / "log").mkdir()
    for _ in range(30):
        error_log.log_event("x" * 100_000)
    assert sum(file.stat().st_size for file in (tmp_path / "log").iterdir()) <= 1_000_000
    monkeypatch.setattr(error_log, "get_log_path", lambda: tmp_path / "log" / "errors.log" / "no")
    assert "Something went wrong" in error_log.log_exception(KeyError(), "a test")
    assert capsys.readouterr().err == ""
