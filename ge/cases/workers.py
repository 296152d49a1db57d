"""Running rows in this process or in several. A row that kills its process fails alone."""

import multiprocessing
import signal
import sys
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import TypeAlias

from ..formats.dumps.manifest import safe_name
from ..registry import catalog, plugins
from .running import Outcome, RowSettings, Task, lost, run_rows
from .table import Row

Batch: TypeAlias = Sequence[int]  # positions among the tasks
Finished: TypeAlias = Iterator[tuple[int, Outcome]]

_LARGEST_BATCH = 16


def tasks_of(rows: Sequence[Row]) -> list[Task]:
    """Give each row a folder of its own, also where names repeat or differ only in case."""
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    tasks = []
    for row in rows:
        stem = folder = safe_name(row.name).strip(". ") or "case"
        while folder.lower() in taken:
            repeats[stem] += 1
            folder = f"{stem}-{repeats[stem] + 1}"
        taken.add(folder.lower())
        tasks.append(Task(row, folder))
    return tasks


def batches(count: int, workers: int) -> Iterator[Batch]:
    """Runs of rows that shorten towards the end, so that the workers finish together."""
    start = 0
    while start < count:
        size = min(max((count - start) // (4 * workers), 1), _LARGEST_BATCH)
        yield range(start, start + size)
        start += size


def in_processes(tasks: Sequence[Task], settings: RowSettings, jobs: int) -> Finished:
    """Each task's position and outcome, as they come."""
    waiting = deque(batches(len(tasks), jobs))
    if jobs == 1:
        for batch in waiting:
            yield from zip(batch, run_rows([tasks[at] for at in batch], settings), strict=True)
        return
    catalog.all_operators()  # once, for all who fork
    while waiting:
        suspects: list[int] = []
        yield from _until_one_dies(tasks, settings, min(jobs, len(waiting)), waiting, suspects)
        alone: deque[Batch] = deque([at] for at in suspects)
        while alone:
            crashed: list[int] = []
            yield from _until_one_dies(tasks, settings, 1, alone, crashed)
            yield from ((at, lost(tasks[at])) for at in crashed)


def _until_one_dies(
    tasks: Sequence[Task], settings: RowSettings, jobs: int, waiting: deque[Batch], unfinished: list[int]
) -> Finished:
    """Work through `waiting`. A death takes the whole pool with it: the rows under way go to `unfinished`."""
    is_forked = sys.platform == "linux"  # which saves each worker the imports
    context = multiprocessing.get_context("fork" if is_forked else "spawn")
    pool = ProcessPoolExecutor(jobs, context, _start_worker, ([] if is_forked else list(plugins.loaded),))
    running: dict[Future[list[Outcome]], Batch] = {}
    is_broken = False
    try:
        while running or (waiting and not is_broken):
            try:
                while waiting and not is_broken and len(running) < 2 * jobs - 1:
                    future = pool.submit(run_rows, [tasks[at] for at in waiting[0]], settings)
                    running[future] = waiting.popleft()
            except BrokenProcessPool:
                is_broken = True
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                batch = running.pop(future)
                try:
                    yield from zip(batch, future.result(), strict=True)
                except BrokenProcessPool:
                    is_broken = True
                    unfinished += batch
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(paths: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C, end at once and leave the message to the parent
    for path in paths:
        plugins.load_plugin(path)
