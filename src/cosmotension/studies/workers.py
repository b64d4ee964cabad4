"""Where a study's runs are made: in this process, on local cores, or on the ranks of an MPI job."""

import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from cosmotension.core.errors import InputError, require
from cosmotension.core.progress import counted
from cosmotension.studies.tuning import MAX_WORKERS, MPI_GRACE_SECONDS

Task = TypeVar("Task")
Result = TypeVar("Result")

_MPI_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE")
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class Workers(ExitStack):
    """A given executor, or else local processes that start only when there is work for several.

    Args:
        count: The most local processes. By default, one for each core that this process may use.
        executor: Workers to use in their place.
        progress: Whether to show progress bars.
    """

    def __init__(self, count: int | None, executor: Executor | None, progress: bool) -> None:
        super().__init__()
        if count is not None and not 1 <= count <= MAX_WORKERS:
            raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {count}.")
        self._count, self._executor, self.progress = count, executor, progress
        self._started = MAX_WORKERS if executor else 1

    def each(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], description: str
    ) -> Iterator[tuple[Task, Result | Exception]]:
        """Each task as it ends, with its result or its error."""
        outcomes: Iterable[tuple[Task, Result | Exception]]
        if executor := self._for_tasks(len(tasks)):
            futures = {executor.submit(function, task): task for task in tasks}
            outcomes = ((futures[future], attempt(future.result)) for future in as_completed(futures))
        else:
            outcomes = ((task, attempt(function, task)) for task in tasks)
        return counted(outcomes, description, len(tasks)) if self.progress and tasks else iter(outcomes)

    def for_batches(self) -> Executor | None:
        """All of the workers, to share each batch of one run."""
        return self._for_tasks(MAX_WORKERS)

    def _for_tasks(self, tasks: int) -> Executor | None:
        if tasks > self._started:
            import loky

            if (size := min(tasks, self._count or loky.cpu_count())) > self._started:
                self.close()
                self._executor, self._started = self.enter_context(_local_pool(size)), size
        return self._executor


def attempt(function: Callable[..., Result], *arguments: Any, **options: Any) -> Result | Exception:
    """A task's result, or its error. Workers that have died are no one task's failure."""
    try:
        return function(*arguments, **options)
    except BrokenExecutor:
        raise
    except Exception as error:
        return error


@contextmanager
def _local_pool(workers: int) -> Iterator[Executor]:
    """Processes of one thread each. loky's need no `if __name__ == "__main__"` in a user's script."""
    import loky

    one_thread = dict.fromkeys(_THREAD_COUNTS, "1")
    pool = loky.ProcessPoolExecutor(workers, env=one_thread, initializer=_follow, initargs=(os.getpid(),))
    try:
        yield pool
    except BrokenExecutor as error:
        raise InputError(
            "a worker died: a likelihood crashed, or memory ran out. Running the study again resumes it; "
            "one worker uses less memory and shows a crash."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)  # runs that are cut short have their checkpoints


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def under_mpi() -> bool:
    """Whether `mpiexec` or `srun` started this process as one of several."""
    sizes = [os.environ.get(name, "1") for name in _MPI_SIZES]
    if "PMIX_RANK" in os.environ:
        sizes.append(os.environ.get("SLURM_STEP_NUM_TASKS", "1"))
    return any(int(size) > 1 for size in sizes)


def lead_mpi_job(work: Callable[[Executor], int]) -> int:
    """Rank 0 does the work and returns its exit status. The other ranks serve it until then."""
    os.environ["COBAYA_NOMPI"] = "1"  # each rank builds its own model, and must not wait for the others
    world = require("mpi4py.MPI", "mpi").COMM_WORLD
    if world.rank:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.stdout = sys.stderr  # results come from rank 0 alone
    with require("mpi4py.futures", "mpi").MPICommExecutor() as pool:
        if pool is None:
            return 0
        status = 1
        try:
            status = work(pool)
        except Exception:
            traceback.print_exc()  # now, as the job may be aborted
        # A rank cannot be interrupted, and its run may take days. It has its checkpoint.
        abort = threading.Timer(MPI_GRACE_SECONDS, world.Abort, [status])
        if status:
            abort.start()
        pool.shutdown(cancel_futures=True)
        abort.cancel()
    return status
