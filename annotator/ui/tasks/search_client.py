"""The UI's client for the search worker process."""

from PySide6.QtCore import QObject, QTimer, Signal

from annotator.hits import Query
from annotator.messages import Message
from annotator.project import Project
from annotator.ui.tasks.worker_client import WorkerClient
from annotator.workers.messages import WorkerFailure
from annotator.workers.search_worker import SearchResults, run_search_worker
from annotator.workers.supervision import RestartPolicy, SupervisedWorker

_REGEX_TIMEOUT_MS = 400  # restart the worker if a regex delays a new query this long


class SearchClient(QObject):
    """Sends queries to the search worker, and emits the hits of the latest query only."""

    hits_received = Signal(SearchResults)

    def __init__(self, parent: QObject, project: Project) -> None:
        super().__init__(parent)
        self._path = project.path
        self._worker: SupervisedWorker | None = None
        self._request_id = 0
        self.running_query: Query | None = None
        self._restart_timer = QTimer(self, singleShot=True, interval=_REGEX_TIMEOUT_MS)
        self._restart_timer.timeout.connect(self._restart_worker)
        self._client = WorkerClient(self, self._handle_message)

    def ensure_worker(self) -> SupervisedWorker:
        """Return the worker, starting it if necessary. It loads the text while the user types."""
        if not self._worker:
            self._worker = SupervisedWorker(
                self._client.open_channel(),
                run_search_worker,
                self._path,
                failure_summary=Message("The search stopped unexpectedly."),
                policy=RestartPolicy(max_failure_count=1),  # the query may have caused the failure
            )
            self._worker.start()
        return self._worker

    def submit_query(self, query: Query) -> None:
        """Send `query` to the worker, superseding any running query."""
        # a regex may never finish
        if self.running_query and self.running_query.regex:
            self._restart_timer.start()
        self._request_id, self.running_query = self._request_id + 1, query
        self.ensure_worker().send_request((self._request_id, query))

    def _restart_worker(self) -> None:
        query = self.running_query
        self.stop_worker()
        if query:
            self.submit_query(query)

    def stop_worker(self) -> None:
        """Stop the worker and discard the running query."""
        self._restart_timer.stop()
        self._client.close_channel()
        if self._worker:
            self._worker.stop()
        self._worker = self.running_query = None

    def _handle_message(self, message: SearchResults | WorkerFailure) -> None:
        if isinstance(message, WorkerFailure):
            self.stop_worker()
            message = SearchResults(self._request_id, [], True, message.message)
        if message.query_id == self._request_id:
            self._restart_timer.stop()
            self.running_query = None if message.is_finished else self.running_query
            self.hits_received.emit(message)
