"""Sessions: graphs by number, with the options and variables that they share."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..compiler.state import Variables
from ..devices.device import find_device
from ..error import SUCCESS, GeError
from ..graph import Graph, Tensor
from ..graph.forking import Lock
from .options import checked, device_name, environment_options, over_defaults
from .runner import Runner

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

# Set by GeApi. A session takes them as they are when it is made.
global_options: dict[str, str] = {}


class Session:
    """Holds graphs and runs them. Any number of threads may use one session."""

    def __init__(self, options: Mapping[str, str] | None = None) -> None:
        self._defaults, self._options = environment_options(), {**global_options, **checked(options)}
        find_device(device_name(self._defaults | self._options))
        self._variables = Variables()
        self._runners: dict[int, Runner] = {}
        self._queues: dict[int, ThreadPoolExecutor] = {}  # by process: a fork inherits no threads
        self._is_closed = False
        self._lock = Lock()

    def add_graph(self, graph_id: int, add_graph: Graph, options: Mapping[str, str] | None = None) -> int:
        """Add a graph as it is now: later edits to it do not reach the session."""
        if not isinstance(graph_id, int) or not isinstance(add_graph, Graph):
            raise TypeError(f"add_graph takes an int and a Graph, not {graph_id!r} and {add_graph!r}")
        options = over_defaults(self._defaults, self._options | checked(options))
        runner = Runner(add_graph, options, self._variables)
        with self._lock:
            self._check_open()
            if graph_id in self._runners:
                raise GeError(f"the session has a graph {graph_id} already: remove it first")
            self._runners[graph_id] = runner
        return SUCCESS

    def remove_graph(self, graph_id: int) -> int:
        with self._lock:
            self.runner(graph_id)
            del self._runners[graph_id]
        return SUCCESS

    def run_graph(self, graph_id: int, inputs: Any) -> list[Tensor]:
        """Run a graph on Tensors or numpy arrays: a list in input order, or a dict by Data node."""
        return self.runner(graph_id).run(inputs)

    def run_graph_async(self, graph_id: int, inputs: Any) -> "Future[list[Tensor]]":
        """Start a run. Runs are made in the order asked for; leave the arrays unchanged until it is done."""
        from concurrent.futures import ThreadPoolExecutor

        with self._lock:
            runner = self.runner(graph_id)
            if os.getpid() not in self._queues:
                self._queues = {os.getpid(): ThreadPoolExecutor(1, "ge-run")}
            given = inputs.copy() if isinstance(inputs, list | dict) else inputs
            return self._queues[os.getpid()].submit(runner.run, given)

    def close(self) -> None:
        """Wait for the runs that were started, and release the graphs and variables."""
        with self._lock:
            self._is_closed = True
            self._runners, self._variables = {}, Variables()
            queue = self._queues.pop(os.getpid(), None)
        if queue is not None:
            queue.shutdown()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def runner(self, graph_id: int) -> Runner:
        """For front ends that need to know how a graph is compiled."""
        if (runner := self._runners.get(graph_id)) is not None:
            return runner
        if not isinstance(graph_id, int):
            raise TypeError(f"a graph's id is an int, not {graph_id!r}")
        self._check_open()
        raise GeError(f"the session has no graph {graph_id}: it has {sorted(self._runners)}")

    def _check_open(self) -> None:
        if self._is_closed:
            raise GeError("the session is closed")


def run(graph: Graph, inputs: Any, options: Mapping[str, str] | None = None) -> list[Tensor]:
    """Run a graph once, in a session of its own."""
    with Session(options) as session:
        session.add_graph(0, graph)
        return session.run_graph(0, inputs)
