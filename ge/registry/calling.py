"""Which of a node's inputs and attributes a kernel or a shape rule takes, read from its parameters."""

import inspect
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np


class Parameters(NamedTuple):
    inputs: int | None  # how many it takes by position; None for all
    keywords: tuple[str, ...]


@lru_cache(maxsize=4096)
def parameters(function: Callable[..., Any], inputs: int, offered: tuple[str, ...]) -> Parameters:
    """Match `function` with an operator that has `inputs` ports and the attributes and subgraphs `offered`.

    Inputs go by position. The rest go by name, and so does `site`; `**kwargs` takes all that is offered.
    """
    if isinstance(function, np.ufunc):
        return Parameters(None, ())
    try:
        declared = inspect.signature(function).parameters.values()
    except ValueError:
        return Parameters(None, ())
    positional, named = 0, []
    for parameter in declared:
        if parameter.kind is parameter.VAR_POSITIONAL:
            positional = inputs
        elif parameter.kind is parameter.VAR_KEYWORD:
            named += [name for name in offered if name not in named]
        elif (
            parameter.kind is not parameter.KEYWORD_ONLY and positional < inputs and parameter.name != "site"
        ):
            positional += 1
        elif parameter.name in (*offered, "site"):
            named.append(parameter.name)
    return Parameters(positional, tuple(named))
