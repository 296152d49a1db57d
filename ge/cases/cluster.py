"""Running rows on a Dask cluster, whose workers have ge-run but none of the user's files."""

import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ..devices.device import find_device, register_device
from ..error import GeError
from ..formats.atomic import atomic_write
from ..formats.dumps import manifest
from ..registry import catalog, plugins
from .running import Outcome, RowSettings, Task, lost, run_rows
from .workers import Batch, Finished, batches

_PATIENCE = 10  # seconds to wait for the scheduler
_WITHOUT_WORKERS = 120  # seconds to wait for a worker, at the start or after the last was lost

# The registry, the warning filters and the BLAS belong to the process, which a worker's threads share.
_one_at_a_time = threading.Lock()


def on_cluster(tasks: Sequence[Task], settings: RowSettings, address: str) -> Finished:
    """Each task's position and outcome, as they come. The scheduler hands a lost worker's rows to another."""
    try:
        import distributed
    except ImportError:
        raise GeError("--cluster needs Dask: pip install 'ge-run[dask]'") from None
    try:
        client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GeError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        spread = partial(_spread, client, tasks, settings, _pack_extensions(settings))
        suspects: list[int] = []
        yield from spread(batches(len(tasks), max(len(client.nthreads()), 1)), suspects)
        # Dask gives up on every row that a dead worker held, so each is tried again alone.
        for at in suspects:
            fatal: list[int] = []
            yield from spread(iter([[at]]), fatal)
            if fatal:
                yield at, lost(tasks[at])


def _spread(
    client: Any,
    tasks: Sequence[Task],
    settings: RowSettings,
    extensions: bytes,
    waiting: Iterator[Batch],
    given_up: list[int],
) -> Finished:
    """Work through `waiting`. Rows that the scheduler drops, after several deaths, go to `given_up`."""
    from distributed import KilledWorker

    running: dict[Any, Batch] = {}
    while True:
        for batch in islice(waiting, max(2 * len(client.nthreads()) + 1 - len(running), 0)):
            running[client.submit(_work, [tasks[at] for at in batch], settings, extensions, pure=False)] = (
                batch
            )
        if not running:
            return
        for future in _some_done(client, list(running)):
            batch = running.pop(future)
            try:
                outcomes, files = future.result()
            except KilledWorker:
                given_up += batch
            except Exception as error:
                raise GeError(f"the cluster failed: {type(error).__name__}: {error}") from error
            else:
                _write(settings, {tasks[at].folder for at in batch}, files)
                yield from zip(batch, outcomes, strict=True)


def _some_done(client: Any, futures: list[Any]) -> list[Any]:
    deadline = time.monotonic() + _WITHOUT_WORKERS
    while not (done := [future for future in futures if future.done()]):
        if client.nthreads():
            deadline = time.monotonic() + _WITHOUT_WORKERS
        elif time.monotonic() > deadline:
            raise GeError(f"the cluster has had no worker for {_WITHOUT_WORKERS} seconds")
        time.sleep(0.02)
    return done


def _pack_extensions(settings: RowSettings) -> bytes:
    """The operators of the plug-ins and the device, with their code and that of the modules beside them."""
    import cloudpickle

    modules = [
        sys.modules[name] for names in plugins.loaded.values() for name in names if name in sys.modules
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        operators = [operator for operator in catalog.all_operators() if not operator.is_builtin]
        packed: bytes = cloudpickle.dumps((operators, find_device(settings.device)))
    except Exception as error:
        raise GeError(f"the plug-ins cannot be sent to the cluster: {error}") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return packed


def _work(
    tasks: Sequence[Task], settings: RowSettings, extensions: bytes
) -> tuple[list[Outcome], dict[Any, bytes]]:
    """On a worker: the outcomes, and what was saved, by folder and file."""
    import cloudpickle

    with _one_at_a_time, tempfile.TemporaryDirectory() as scratch:
        operators, device = cloudpickle.loads(extensions)
        if settings.device not in ("numpy", "npu"):
            register_device(settings.device, device)
        with catalog.including(operators):
            outcomes = run_rows(tasks, replace(settings, save=settings.save and Path(scratch)))
        return outcomes, {
            (file.parent.name, file.name): file.read_bytes() for file in Path(scratch).glob("*/*")
        }


def _write(settings: RowSettings, folders: set[str], files: dict[tuple[str, str], bytes]) -> None:
    """A folder has no manifest while its other files are replaced."""
    if settings.save is None:
        return
    for folder in folders & {folder for folder, _ in files}:
        (settings.save / folder).mkdir(parents=True, exist_ok=True)
        names = [name for each, name in files if each == folder]
        for name in sorted(names, key=lambda name: name.endswith(manifest.SUFFIX)):
            (settings.save / folder / f"{manifest.safe_name(folder)}{manifest.SUFFIX}").unlink(
                missing_ok=True
            )
            with atomic_write(settings.save / folder / Path(name).name) as file:
                file.write(files[folder, name])
