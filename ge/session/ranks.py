"""Running one graph for each rank, with collectives between them."""

import contextvars
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from ..compiler.communicator import Communicator, current
from ..error import GeError, located
from ..graph import Graph, Tensor
from .session import run

_T = TypeVar("_T")


def run_ranks(
    graphs: Sequence[Graph], inputs: Sequence[Any], options: Mapping[str, str] | None = None
) -> list[list[Tensor]]:
    """Run a graph for each rank, once. `inputs` and the result have a list for each rank."""
    if not isinstance(graphs, list | tuple) or not all(isinstance(graph, Graph) for graph in graphs):
        raise TypeError(f"run_ranks takes a list of Graphs, not {graphs!r:.60}")
    if len(inputs) != len(graphs):
        raise GeError(f"there are graphs for {len(graphs)} ranks, but inputs for {len(inputs)}")
    return run_together(graphs, [partial(run, *pair, options) for pair in zip(graphs, inputs, strict=True)])


def run_together(graphs: Sequence[Graph], tasks: Sequence[Callable[[], _T]]) -> list[_T]:
    """Call each rank's task, which runs its graph. An error names the lowest rank that failed of itself."""
    communicator = Communicator(graphs)
    results: dict[int, _T] = {}
    errors: dict[int, BaseException] = {}

    def work(rank: int) -> None:
        current.set((communicator, rank))
        try:
            results[rank] = tasks[rank]()
        except BaseException as error:
            errors[rank] = error
        communicator.leave(rank, rank in errors)

    threads = [
        threading.Thread(target=contextvars.copy_context().run, args=(work, rank), daemon=True)
        for rank in range(len(tasks))
    ]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    except BaseException:
        communicator.leave(-1, has_failed=True)
        raise
    if errors:
        rank = min(errors, key=lambda rank: (rank in communicator.stopped, rank))
        raise located(f"rank {rank}", error) if isinstance(error := errors[rank], GeError) else error
    return [results[rank] for rank in range(len(tasks))]
