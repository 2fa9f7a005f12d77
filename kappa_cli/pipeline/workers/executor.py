"""Run independent tasks on local processes or on a Dask cluster.

A task and its result travel as pickles, so workers need none of the caller's files.
"""

import itertools
import pickle
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any

from kappa_cli import __version__
from kappa_cli.bayes.engines.toolchain import CALLER_ALLOWS_DOWNLOADS, downloads_allowed
from kappa_cli.cores import usable_cores
from kappa_cli.errors import EngineError, InputError, KappaError


@dataclass(frozen=True)
class Workers:
    """Where tasks run: on at most `cores` local processes, or else on the cluster behind `scheduler`."""

    cores: int | None = None
    scheduler: str | None = None

    @property
    def processes(self) -> int:
        return min(self.cores or usable_cores(), usable_cores())


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of a task that did not finish."""

    message: str
    exit_status: int

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        if isinstance(error, KappaError):
            return cls(str(error), error.exit_status)
        status = InputError.exit_status if isinstance(error, OSError) else EngineError.exit_status
        return cls(f"{type(error).__name__}: {error}", status)

    def as_error(self) -> KappaError:
        return (InputError if self.exit_status == InputError.exit_status else EngineError)(self.message)


def run_tasks[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: Workers
) -> Generator[tuple[Task, Result | Failure]]:
    """Yield each task with its outcome, in the order of finishing. Closing the generator stops the workers.

    `tasks` is read only a little ahead of the workers, so it may build large ones as it goes.
    """
    from kappa_cli.pipeline.workers import pools  # a single fit need not load these

    attempt = partial(_attempt, work, version=__version__, downloads=downloads_allowed())
    waiting = iter(tasks)
    first = list(itertools.islice(waiting, 1))
    waiting = itertools.chain(first, waiting)
    if not first or (workers.processes == 1 and not workers.scheduler):
        yield from ((task, attempt(task)) for task in waiting)
        return
    address = workers.scheduler
    pool = pools.dask_cluster(address) if address else pools.local_processes(workers.processes)
    with pool as (submit, capacity):
        running: dict[Future, Task] = {}
        while True:
            for task in itertools.islice(waiting, max(0, capacity() - len(running))):
                running[submit(attempt, task)] = task
            if not running:
                return
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), _outcome(future)


@contextmanager
def begun[Task, Result](
    work: Callable[[Task], Result], tasks: Sequence[Task], others: int
) -> Iterator[Callable[[], list[Result]]]:
    """Other processes begin on the tasks while the caller does something else.

    Yields a function that does those that are left, from the last back, and gives all the results in order.
    """
    from kappa_cli.pipeline.workers import pools

    if others < 1:
        yield lambda: list(map(work, tasks))
        return
    with pools.local_processes(others) as (submit, _):
        # Pickled here, since the pool's thread would do so while the caller changes what they refer to.
        futures = [submit(_call_pickled, pickle.dumps((work, task))) for task in tasks]

        def finish() -> list[Result]:
            own = {at: work(tasks[at]) for at in reversed(range(len(tasks))) if futures[at].cancel()}
            return [own[at] if at in own else future.result() for at, future in enumerate(futures)]

        yield finish


def _call_pickled(call: bytes) -> Any:
    work, task = pickle.loads(call)
    return work(task)


def _attempt[Task, Result](
    work: Callable[[Task], Result], task: Task, version: str, downloads: bool
) -> Result | Failure:
    from threadpoolctl import threadpool_limits

    try:
        if version != __version__:
            raise EngineError(
                f"a worker has kappa {__version__}.", cure=f"Install kappa {version} on every worker."
            )
        # Tasks fill the cores already, and sums would round differently with another number of threads.
        with threadpool_limits(1):
            context = copy_context()
            context.run(CALLER_ALLOWS_DOWNLOADS.set, downloads)
            return context.run(work, task)
    except Exception as error:
        return Failure.of(error)


def _outcome(future: Future) -> Any:
    try:
        return future.result()
    except Exception as error:
        return Failure.of(error)
