"""Constants that are computed from other constants, shared by the plans of all input shapes."""

import os
import weakref
from collections.abc import Callable, Sequence

from ...graph.dtypes import Array
from ...registry.spec import SMALL


class DerivedConstants:
    """Remembers each constant by how it was made, for as long as some plan holds it."""

    def __init__(self) -> None:
        self._arrays: weakref.WeakValueDictionary[bytes, Array] = weakref.WeakValueDictionary()
        self._names: dict[int, tuple[weakref.ref[Array], bytes]] = {}  # by the id of a live array

    def get(self, recipe: object, sources: Sequence[Array | None], compute: Callable[[], Array]) -> Array:
        """What `compute` returns, read-only. `sources` and the repr of `recipe` must identify it."""
        from hashlib import blake2b

        name = blake2b(repr((recipe, *map(self._name, sources))).encode(), digest_size=16).digest()
        if (array := self._arrays.get(name)) is None:
            array = compute().view()
            array.setflags(write=False)
            self._arrays[name] = array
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
        names, key = self._names, id(array)
        names[key] = weakref.ref(array, lambda _: names.pop(key, None)), name
