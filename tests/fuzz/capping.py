"""Trying hostile input in a child process, whose memory and time are capped."""

import os
import signal
import traceback
import warnings
from contextlib import suppress
from pathlib import Path

import pytest

import ge

SPARE_BYTES = 1 << 30
SECONDS = 20  # of processor time, so that a busy machine fails nothing; a kernel may have to be compiled

needs_caps = pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="the caps are set as on Linux")


def outcomes(attempts):
    """For each function, "ok", "refused: ..." for a GeError, or "FAULT: ..." for any other end."""
    found = []
    while len(found) < len(attempts):
        reader, writer = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if (child := os.fork()) == 0:
                _serve(attempts[len(found) :], writer)
        os.close(writer)
        with open(reader, encoding="utf-8") as lines:
            found += [line.rstrip("\n") for line in lines]
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            found.append("FAULT: too slow" if status == -signal.SIGPROF else f"FAULT: exit status {status}")
    return found


def _serve(attempts, writer):
    import resource

    status = 1
    try:
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(
            resource.RLIMIT_AS, (used + SPARE_BYTES, resource.getrlimit(resource.RLIMIT_AS)[1])
        )
        for attempt in attempts:
            signal.setitimer(signal.ITIMER_PROF, SECONDS)
            os.write(writer, repr(_outcome(attempt))[1:-1].replace("\\'", "'").encode() + b"\n")
        status = 0
    finally:
        os._exit(status)


def _outcome(attempt):
    try:
        attempt()
    except ge.GeError as error:
        # It is the limits that must refuse, not the cap: without one, the machine would have been swamped.
        return f"{'FAULT' if 'out of memory' in str(error) else 'refused'}: {str(error)[-600:]}"
    except Exception as error:
        return f"FAULT: {error!r:.300} {traceback.format_tb(error.__traceback__)[-2:]}"
    return "ok"


def in_turn(*attempts):
    """Try all, whichever are refused, and end as the last one does."""
    for attempt in attempts[:-1]:
        with suppress(ge.GeError):
            attempt()
    attempts[-1]()
