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
def parameters(function: Callable[..., Any], inputs: tuple[str, ...], offered: tuple[str, ...]) -> Parameters:
    """Match `function` with an operator's `inputs`, and with the attributes and subgraphs that are `offered`.

    Inputs go by position. The rest go by name, and so does `site`; `**kwargs` takes all that is offered.
    """
    if isinstance(function, np.ufunc):
        return Parameters(None, ())
    try:
        declared = inspect.signature(function).parameters.values()
    except ValueError:
        return Parameters(None, ())
    positional, named, names = 0, [], (*offered, "site")
    for parameter in declared:
        if parameter.kind is parameter.VAR_POSITIONAL:
            positional = len(inputs)
        elif parameter.kind is parameter.VAR_KEYWORD:
            named += [name for name in offered if name not in named]
        elif parameter.kind is parameter.KEYWORD_ONLY or positional == len(inputs):
            named += [parameter.name] if parameter.name in names else []
        elif parameter.name in names and parameter.name not in inputs:
            named.append(parameter.name)  # the function leaves out the remaining inputs
        else:
            positional += 1
    return Parameters(positional, tuple(named))
