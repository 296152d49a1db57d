"""Running a Python file as `python` would, with a refusal as one error in place of a nest of tracebacks."""

import os
import re
import runpy
import sys
import traceback
from collections.abc import Sequence

from ..error import GeError, UnsupportedError, located

_FX_CONTEXT = "\n\nWhile executing "  # torch.fx adds the call and its stack to an error


def run(script: str, arguments: Sequence[str]) -> int:
    """Return the exit status."""
    sys.argv = [script, *arguments]
    sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as exit:
        if not isinstance(exit.code, int | None):
            print(exit.code, file=sys.stderr)
            return 1
        return exit.code or 0
    except BrokenPipeError:
        raise
    except Exception as error:
        frames = error.__traceback__
        while frames is not None and frames.tb_frame.f_code.co_filename != script:
            frames = frames.tb_next
        if (refusal := _refusal(error)) is None:
            traceback.print_exception(type(error), error, frames)
            return 1
        lines = [frame.lineno for frame in traceback.extract_tb(frames) if frame.filename == script]
        raise located(f"{script}:{lines[-1]}", refusal) from error
    return 0


def _refusal(error: BaseException) -> GeError | None:
    """What ge-run or torchair refused, from inside the errors that torchair and dynamo wrap around it."""
    chain = [error]
    while (
        inner := getattr(chain[-1], "inner_exception", None) or chain[-1].__context__
    ) and inner not in chain:
        chain.append(inner)
    for each in chain:
        if isinstance(each, GeError) and "\nTraceback (" not in str(each):
            return type(each)(str(each).partition(_FX_CONTEXT)[0])
    first = chain[-1]
    if any(frame.name == "parse_node" for frame in traceback.extract_tb(first.__traceback__)):
        reason, _, context = str(first).partition(_FX_CONTEXT)
        call = re.search(r"target=(?:torch\.ops\.)?([^\]]+)", context)
        named = call_with_line(call[1] if call else "a call", context)
        return UnsupportedError(f"torchair cannot convert {named}, and would not on a device: {reason}")
    return None


def call_with_line(call: str, stack_trace: str) -> str:
    """`call`, with the last line outside PyTorch that led to it."""
    places = re.findall(r'File "(.*)", line (\d+)', stack_trace)
    outside = [f"{file}:{line}" for file, line in places if f"{os.sep}torch{os.sep}nn{os.sep}" not in file]
    return f"{call} ({outside[-1]})" if outside else call
