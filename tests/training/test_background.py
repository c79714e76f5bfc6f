from contextlib import suppress
from queue import Empty, SimpleQueue

import pytest

from annotator.operations import annotations
from annotator.training import model_versions, self_training
from annotator.workers import model_supervisor
from annotator.workers.messages import SupervisorStatus


class SupervisorObserver:
    def __init__(self, project):
        self._messages, self.activities = SimpleQueue(), []
        self.supervisor = model_supervisor.ModelSupervisor(self._messages.put, project)

    def wait_for_activity(self, activity, timeout_seconds=180):
        while True:
            if isinstance(message := self._messages.get(timeout=timeout_seconds), SupervisorStatus):
                self.activities.append(message.activity)
                if message.activity == activity:
                    return

    def is_idle(self):
        with suppress(Empty):
            self.wait_for_activity("self-training", timeout_seconds=1)
            return False
        return self.supervisor.self_training_worker is self.supervisor.training_worker is None


@pytest.fixture
def start_observer(project, monkeypatch):
    monkeypatch.setattr(model_supervisor, "_SELF_TRAINING_DELAY_SECONDS", 0.1)
    started = []
    yield lambda: started.append(SupervisorObserver(project)) or started[0]
    started[0].supervisor.close()


def get_self_trained_flags(project):
    return [version.is_self_trained for version in model_versions.list_model_versions(project)]


def test_self_training_pauses_restarts_after_kill_and_becomes_idle(project, start_observer):
    observer = start_observer()
    observer.wait_for_activity("self-training")
    observer.supervisor.set_paused(True)
    observer.wait_for_activity("ready")
    assert observer.is_idle()
    observer.supervisor.set_paused(False)
    observer.wait_for_activity("self-training")
    observer.supervisor.self_training_worker.process.kill()
    observer.wait_for_activity("ready")
    assert get_self_trained_flags(project) == [False]
    observer.wait_for_activity("self-training")
    observer.wait_for_activity("ready")
    assert get_self_trained_flags(project) == [False, True]
    assert observer.is_idle()


def test_new_reviews_keep_self_trained_model_and_undo_forces_retraining(
    project, review_sentences, start_observer
):
    self_training.run_self_training(project)
    review_sentences(30)
    observer = start_observer()
    observer.wait_for_activity("self-training")
    observer.wait_for_activity("ready")
    assert get_self_trained_flags(project) == [False, True, True]
    assert "fitting" not in observer.activities
    project.undo()
    observer.supervisor.request_suggestions([])
    observer.wait_for_activity("fitting")
    observer.wait_for_activity("self-training")
    assert get_self_trained_flags(project) == [False, True, True, False]


def test_paused_self_training_retains_the_self_trained_model_until_an_undo(
    project, review_sentences, start_observer
):
    self_training.run_self_training(project)
    review_sentences(30)
    observer = start_observer()
    observer.supervisor.set_paused(True)
    observer.wait_for_activity("ready")
    assert observer.is_idle() and "fitting" not in observer.activities
    annotations.reopen_sentence(project, project.get_sentences(1)[0])
    observer.supervisor.request_suggestions([])
    observer.wait_for_activity("fitting")
