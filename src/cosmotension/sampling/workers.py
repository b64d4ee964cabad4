"""A likelihood's batches, shared among the workers of any `concurrent.futures.Executor`.

An executor cannot address a worker. So tasks carry only a token; a worker that does not know the
token says so, and the task goes out again with the pickled likelihood.
"""

import os
import pickle
import platform
import uuid
from concurrent.futures import FIRST_COMPLETED, Executor, ThreadPoolExecutor, wait

import cloudpickle
import numpy as np

from cosmotension.model.arrays import Floats
from cosmotension.model.errors import InputError
from cosmotension.sampling.likelihood import Likelihood

# Batches are cut alike for any number of workers, since rounding can depend on the size of a batch.
VECTORIZED_TASKS = 16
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


class Workers:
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
        submit = self._executor.submit
        pending = {submit(_work, self._token, piece, None): (i, False) for i, piece in enumerate(pieces)}
        results: dict[int, Floats] = {}
        lacking: set[str] = set()
        copies_under_way = 0
        try:
            while pending:
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    i, carried = pending.pop(future)
                    copies_under_way -= carried
                    worker, log_l = future.result()
                    if log_l is not None:
                        results[i] = log_l
                        lacking.discard(worker)
                        continue
                    lacking.add(worker)
                    carries = copies_under_way < len(lacking)
                    copies_under_way += carries
                    pending[submit(_work, self._token, pieces[i], self._pickled if carries else None)] = (
                        i,
                        carries,
                    )
        finally:
            for future in pending:
                future.cancel()
        return [results[i] for i in range(len(pieces))]
