"""Constants that are computed from other constants, shared by the plans of all input shapes."""

import os
import weakref
from collections.abc import Callable, Sequence
from functools import partial

from ...graph.dtypes import Array
from ...registry.spec import SMALL


class DerivedConstants:
    """Remembers each constant by how it was made, for as long as some plan holds it.

    The callbacks that forget one are not written in Python, which loses a Ctrl-C that lands in a callback.
    """

    def __init__(self) -> None:
        self._arrays: dict[bytes, weakref.ref[Array]] = {}
        self._names: dict[int, tuple[weakref.ref[Array], bytes]] = {}  # by the id of a live array

    def get(self, recipe: object, sources: Sequence[Array | None], compute: Callable[[], Array]) -> Array:
        """What `compute` returns, read-only. `sources` and the repr of `recipe` must identify it."""
        from hashlib import blake2b

        name = blake2b(repr((recipe, *map(self._name, sources))).encode(), digest_size=16).digest()
        known = self._arrays.get(name)
        if known is None or (array := known()) is None:
            array = compute().view()
            array.setflags(write=False)
            self._arrays[name] = weakref.ref(array, partial(self._arrays.pop, name))
            self._remember(array, name)
        return array

    def _name(self, array: Array | None) -> object:
        if array is None:
            return None
        if array.size <= SMALL:
            # Each plan computes the small ones again, so they are known by their values.
            return array.dtype.name, array.shape, array.tolist() if array.dtype.hasobject else array.tobytes()
        if id(array) not in self._names:
            self._remember(array, os.urandom(16))
        return self._names[id(array)][1]

    def _remember(self, array: Array, name: bytes) -> None:
        self._names[id(array)] = weakref.ref(array, partial(self._names.pop, id(array))), name
