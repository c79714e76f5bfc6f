"""The worker that ranks entity-linking candidates."""

import gc
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from annotator.domain.knowledge_base import LinkRanking, Mention
from annotator.errors import UserError
from annotator.messages import Message
from annotator.workers.messages import WorkerFailure
from annotator.workers.process import MessageCallback
from annotator.workers.supervision import RestartPolicy, SupervisedWorker


@dataclass(frozen=True)
class RankingResponse:
    """The ranked candidates for `mention`."""

    mention: Mention
    ranking: LinkRanking


class LinkingWorker(SupervisedWorker):
    """The UI process's handle on the linking worker.

    `on_message` is called on a background thread with a `RankingResponse` for the newest mention,
    or with a `WorkerFailure`. After a failure, the next request starts a new process.
    """

    def __init__(self, on_message: MessageCallback, path: Path) -> None:
        super().__init__(
            on_message,
            _run_linking_worker,
            path,
            failure_summary=Message("The search for candidates stopped unexpectedly."),
            policy=RestartPolicy(max_failure_count=1),
        )
        self.start()

    def request_ranking(self, mention: Mention) -> None:
        """Request the candidates for `mention`, restarting the worker if it has exited."""
        self.send_request(mention)
        self.start()


def _run_linking_worker(pipe: Connection, path: Path) -> None:
    from annotator.linking.linker import Linker  # Keeps NumPy out of the UI process.
    from annotator.project import Project

    try:
        with Project(path, read_only=True) as project:
            linker = Linker(project)
            gc.freeze()  # The loaded objects are permanent, and scanning them would stall queries.
            while True:
                mention = pipe.recv()
                if not pipe.poll():
                    pipe.send(RankingResponse(mention, linker.rank_candidates(mention)))
    except UserError as error:
        pipe.send(WorkerFailure(str(error)))
