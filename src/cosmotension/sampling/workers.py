"""A likelihood's batches, shared among the workers of any `concurrent.futures.Executor`.

An executor cannot address a worker. So tasks carry only a token; a worker that does not know the
token says so, and the task goes out again with the pickled likelihood.
"""

import itertools
import os
import pickle
import platform
import uuid
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import cloudpickle
import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.likelihood import Likelihood

# Batches are cut alike for any number of workers, since rounding can depend on the size of a batch.
VECTORIZED_TASKS = 32
POINTWISE_TASKS = 256
KEPT = 8  # likelihoods that a worker remembers

_received: dict[str, Likelihood] = {}  # a worker's only memory from one task to the next


def _work(token: str, theta: Floats, pickled: bytes | None) -> tuple[str, Floats | None]:
    """The worker's name, and log L if it has the likelihood."""
    if pickled is not None and token not in _received:
        _received[token] = pickle.loads(pickled)
        for old in list(_received)[:-KEPT]:
            del _received[old]
    likelihood = _received.get(token)
    return f"{platform.node()}:{os.getpid()}", likelihood(theta) if likelihood else None


class _Task(NamedTuple):
    piece: int
    carries: bool
    sent: int


class SharedBatches:
    """A likelihood whose batches are computed by an executor's workers."""

    def __init__(self, likelihood: Likelihood, executor: Executor, together: int) -> None:
        """together: this many consecutive points share their slow parameters, so go to one worker."""
        self._likelihood, self._executor, self._together = likelihood, executor, together
        self._token = uuid.uuid4().hex
        try:
            self._pickled = (
                None if isinstance(executor, ThreadPoolExecutor) else cloudpickle.dumps(likelihood)
            )
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(
                f"the likelihood cannot be sent to workers: {error}. Open files and the like inside "
                "the function, or put the function in a module that the workers can import."
            ) from error

    def __call__(self, theta: Floats) -> Floats:
        tasks = VECTORIZED_TASKS if self._likelihood.vectorized else POINTWISE_TASKS
        size = -(-len(theta) // (tasks * self._together)) * self._together
        pieces = [theta[start : start + size] for start in range(0, len(theta), size)]
        if self._pickled is None:
            return np.concatenate(list(self._executor.map(self._likelihood, pieces)))
        return np.concatenate(self._gather(pieces))

    def _gather(self, pieces: list[Floats]) -> list[Floats]:
        pending: dict[Future[tuple[str, Floats | None]], _Task] = {}
        results: dict[int, Floats] = {}
        lacking: set[str] = set()
        served_since: dict[str, int] = {}
        clock = itertools.count()

        def submit(piece: int, carries: bool) -> None:
            future = self._executor.submit(
                _work, self._token, pieces[piece], self._pickled if carries else None
            )
            pending[future] = _Task(piece, carries, next(clock))

        try:
            for piece in range(len(pieces)):
                submit(piece, carries=False)
            while pending:
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    task, (worker, log_l) = pending.pop(future), future.result()
                    if log_l is not None:
                        results[task.piece], served_since[worker] = log_l, next(clock)
                        lacking.discard(worker)
                        continue
                    if task.sent > served_since.get(worker, -1):  # else it has had a copy since
                        lacking.add(worker)
                    submit(task.piece, carries=sum(each.carries for each in pending.values()) < len(lacking))
        finally:
            for future in pending:
                future.cancel()
        return [results[piece] for piece in range(len(pieces))]
