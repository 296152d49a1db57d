"""The child process of a C++ program: it answers the library's requests until the program hangs up."""

import itertools
import os
import select
import signal
import socket
import sys
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path

from ..error import GeError, GeWarning
from ..formats.atomic import atomic_replace
from ..ge_global import GeApi
from ..graph import DumpFormat
from ..wording import one_line
from .graphs import read_graph, write_graph
from .sessions import PLUGINS_VARIABLE, CxxSession
from .wire import INT, Reader, SharedMemory, Writer, store

_PROTOCOL = 1  # as in src/child.cpp. Raise both with any change to a message: programs outlive upgrades
_GRACE = 0.5  # seconds for an orderly exit


class _Requests:
    """A method for each request, which reads its arguments and writes its results."""

    def __init__(self) -> None:
        self._sessions: dict[int, CxxSession] = {}
        self._dump_numbers = itertools.count()

    def start(self, request: Reader, reply: Writer) -> None:
        if request.integer() != _PROTOCOL:
            raise GeError("the program was built with another release of ge-run: build it again")
        reply.lend(b"to try whether the library may read this process")
        if paths := os.environ.get(PLUGINS_VARIABLE):
            from ..registry.plugins import load_plugins

            load_plugins(filter(None, paths.split(os.pathsep)))

    def initialize(self, request: Reader, reply: Writer) -> None:
        GeApi.ge_initialize(request.options())

    def open(self, request: Reader, reply: Writer) -> None:
        session_id = request.integer()
        self._sessions[session_id] = CxxSession(request.options())

    def close(self, request: Reader, reply: Writer) -> None:
        del self._sessions[request.integer()]

    def add(self, request: Reader, reply: Writer) -> None:
        session, graph_id, options = self._session(request), request.integer(), request.options()
        session.add(graph_id, read_graph(request), options)

    def remove(self, request: Reader, reply: Writer) -> None:
        self._session(request).remove(request.integer())

    def run(self, request: Reader, reply: Writer) -> None:
        outputs, updated = self._session(request).run(request.integer(), request.buffers())
        reply.each(outputs, reply.tensor)
        reply.integer(len(updated))
        for index, tensor in updated.items():
            reply.integer(index)
            reply.data(bytes(tensor.to_bytes()))  # a copy, since the reply overwrites the request

    def compile(self, request: Reader, reply: Writer) -> None:
        self._session(request).compile(request.integer())

    def compiled(self, request: Reader, reply: Writer) -> None:
        graph = self._session(request).compiled(request.integer())
        reply.each([graph] if graph else [], lambda each: write_graph(reply, each))

    def save(self, request: Reader, reply: Writer) -> None:
        from ..formats.graphs.graph_file import save

        save(read_graph(request), request.text())

    def load(self, request: Reader, reply: Writer) -> None:
        from ..formats.graphs.graph_file import load

        write_graph(reply, load(request.text()))

    def view(self, request: Reader, reply: Writer) -> None:
        reply.text(read_graph(request).dump_to_stream(DumpFormat(request.integer())))

    def dump_view(self, request: Reader, reply: Writer) -> None:
        read_graph(request).dump_to_file(DumpFormat(request.integer()), request.text())

    def dump(self, request: Reader, reply: Writer) -> None:
        graph, (folder, suffix) = read_graph(request), os.path.split(request.text())
        stem = f"{next(self._dump_numbers):05}_graph_0_{suffix}"
        for format, name in ((DumpFormat.kTxt, "ge_proto_{}.txt"), (DumpFormat.kOnnx, "ge_onnx_{}.pbtxt")):
            with atomic_replace(Path(folder, name.format(stem))) as file:
                file.write(graph.dump_to_stream(format).encode())

    def _session(self, request: Reader) -> CxxSession:
        if (session := self._sessions.get(request.integer())) is None:
            raise GeError("the session is closed")
        return session


def main(socket_descriptor: int, memory_descriptor: int) -> None:
    for descriptor in (socket_descriptor, memory_descriptor):
        os.set_inheritable(descriptor, False)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # what Ctrl-C means is for the program to decide
    threading.Thread(target=_exit_after_hang_up, args=[socket_descriptor], daemon=True).start()

    noted: list[str] = []
    warnings.simplefilter("default", GeWarning)
    warnings.showwarning = lambda message, *_, **__: noted.append(str(message))

    requests, memory = _Requests(), SharedMemory(memory_descriptor)
    with socket.socket(fileno=socket_descriptor) as program, suppress(ConnectionError):
        while size := program.recv(INT.size, socket.MSG_WAITALL):
            reply = None  # the library has read what it lent
            reply, error = _answer(requests, Reader(memory.reserve(*INT.unpack(size))))
            header = Writer()
            header.each([_printable(message) for message in noted], header.text)
            header.text(_printable(error))
            noted.clear()
            if sys.stdout:
                sys.stdout.flush()  # what a plug-in has printed
            program.sendall(INT.pack(store(memory, [header, reply])))


def _answer(requests: _Requests, request: Reader) -> tuple[Writer, str]:
    """The results of a request, and its error if it failed."""
    name, folder, reply = request.text(), request.text(), Writer(may_lend=bool(request.integer()))
    try:
        if folder:
            os.chdir(folder)  # relative paths mean what they mean to the program
        getattr(requests, name)(request, reply)
    except Exception as error:
        is_expected = isinstance(error, GeError | OSError) and str(error)
        return Writer(), str(error) if is_expected else f"{type(error).__name__}: {error}"
    return reply, ""


def _printable(message: str) -> str:
    return "\n".join(map(one_line, message.split("\n")))


def _exit_after_hang_up(descriptor: int) -> None:
    """A program that is killed during a long run must not leave the run going."""
    poll = select.poll()
    poll.register(descriptor, select.POLLHUP)
    poll.poll()
    time.sleep(_GRACE)
    os._exit(0)
