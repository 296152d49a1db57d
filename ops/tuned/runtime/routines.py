"""Routines: whole functions that are traced to LLVM IR, and call each other by address.

A routine's Python code runs once, while it compiles, so Python's own `if` and `for` choose and unroll code.
`when` and `loop` emit a branch and a loop. There are no types to infer, so it compiles many times faster than
a numba function, and a routine that many kernels call is compiled only once.
"""

import ctypes
import inspect
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache, reduce
from typing import Annotated, Any, TypeAlias, get_args

import numpy as np
from llvmlite import ir
from numba import from_dtype, types

from .jit import ANY, callback, intrinsic
from .numba_internals import cgutils, host_features
from .pointers import CACHE_LINE, emit_prefetch
from .tracing import FLOAT, INT32, INT64, VOID, Operand, Traced, emit_call, where
from .vectors import emit_load, emit_masked_load, emit_splat, emit_store

# The float32 lanes of a register, or of two of ARM's.
REGISTER = 16 if "+avx512f" in host_features() else 8

# Every argument of a routine is a 64-bit word. A caller in Python gives a number or an array, and the routine
# sees a `Traced` or a `Pointer`. A NamedTuple of these is passed by its address.
Word: TypeAlias = Any
Floats: TypeAlias = Annotated[Any, "float32"]
Table: TypeAlias = Annotated[Any, "int64"]
Rest: TypeAlias = Annotated[Any, "rest"]  # a table of all the remaining arguments

_function: ContextVar[Traced] = ContextVar("function")  # any value of the one that is being traced


def routine(define: Callable[..., None]) -> Callable[..., int]:
    """Decorate `define(*constants, /, *arguments)`. Given the constants, it compiles and gives an address.

    The `repr` of the constants must identify them, since it is part of the key in the cache.
    """

    @cache
    def compiled_for(*constants: Any) -> Any:
        @intrinsic(types.void, ANY)
        def body(context: Any, builder: Any, signature: Any, words: Any) -> None:
            token = _function.set(Traced(context, builder, words))
            try:
                define(*constants, *_fetched(Pointer(_function.get(), "int64"), inspect.signature(define)))
            finally:
                _function.reset(token)

        def traced(words: int) -> None:
            body(words)

        traced.__name__ = define.__name__.lstrip("_")
        return callback(traced, types.int64)

    return lambda *constants: int(compiled_for(*constants).address)


def call_from_python(address: int, *words: int) -> None:
    """The routine runs without the GIL."""
    entry(address)(struct.pack(f"{len(words)}q", *words))


@cache
def entry(address: int) -> Any:
    """A routine as a function of its arguments' bytes."""
    return ctypes.CFUNCTYPE(None, ctypes.c_char_p)(address)


def fetch(record: Any, address: Word) -> Any:
    """The NamedTuple of the class `record` whose words lie at `address`."""
    return record(*_fetched(Pointer(address, "int64"), inspect.signature(record)))


def _fetched(words: "Pointer", signature: inspect.Signature) -> Iterator[Any]:
    given = (each for each in signature.parameters.values() if each.kind is not each.POSITIONAL_ONLY)
    for at, kind in enumerate(each.annotation for each in given):
        if kind is Rest:
            yield words + at
        elif hasattr(kind, "_fields"):
            yield fetch(kind, words[at])
        else:
            yield Pointer(words[at], get_args(kind)[1]) if get_args(kind) else words[at]


def call(address: Word, *arguments: Any) -> None:
    """Call another routine."""
    call_with(address, spill(*arguments))


def call_with(address: Word, words: "Pointer") -> None:
    """Call a routine whose arguments are in memory already."""
    builder = address.builder
    declared = ir.FunctionType(VOID, [INT64]).as_pointer()
    builder.call(builder.inttoptr(address.value, declared), [words.address.value])


def spill(*arguments: Any) -> "Pointer":
    """Put words on the stack."""
    words = stack(len(arguments), "int64")
    for at, argument in enumerate(arguments):
        words[at] = word(spill(*argument) if isinstance(argument, tuple) else argument)
    return words


def stack(count: int, storage: str) -> "Pointer":
    any_value = _function.get()
    element = any_value.context.get_data_type(from_dtype(np.dtype(storage)))
    memory = cgutils.alloca_once(any_value.builder, ir.ArrayType(element, max(count, 1)))
    return Pointer(any_value.wrap(any_value.builder.ptrtoint(memory, INT64)), storage)


def word(value: Any) -> Traced:
    """A number, a condition or a pointer as a 64-bit integer."""
    if isinstance(value, Pointer):
        return value.address
    return value.convert("zext", INT64) if isinstance(value, Traced) else constant(int(value), INT64)


def constant(value: float, element: Any = FLOAT, lanes: int | None = None) -> Traced:
    return _function.get().wrap((ir.VectorType(element, lanes) if lanes else element)(None)).like(value)


def lane_numbers(lanes: int) -> Traced:
    return _function.get().wrap(ir.VectorType(INT32, lanes)(list(range(lanes))))


def lanes_of(number: Word, lanes: int) -> Traced:
    """A word that fits 32 bits, in each lane."""
    return emit_splat(word(number).convert("trunc", INT32), lanes)


def least(*numbers: Operand) -> Traced:
    return reduce(lambda a, b: where(a < b, a, b), map(word, numbers))


def greatest(*numbers: Operand) -> Traced:
    return reduce(lambda a, b: where(a > b, a, b), map(word, numbers))


def ceil_div(size: Any, step: Any) -> Any:
    """For Python's numbers and for traced ones."""
    return (size + step - 1) // step


def round_up(size: Any, step: Any) -> Any:
    return ceil_div(size, step) * step


def when(condition: Traced) -> AbstractContextManager[Any]:
    branch: AbstractContextManager[Any] = condition.builder.if_then(condition.value)
    return branch


def loop(start: Word, stop: Word, step: Word = 1) -> Iterator[Traced]:
    """`range`, at run time. The step is positive."""
    index = Variable(word(start))
    for _ in repeat_while(lambda: index.value < stop):
        yield index.value
        index.value += step


def repeat_while(condition: Callable[[], Traced]) -> Iterator[None]:
    builder = _function.get().builder
    test, body, end = (builder.append_basic_block(name) for name in ("test", "body", "end"))
    builder.branch(test)
    builder.position_at_end(test)
    builder.cbranch(condition().value, body, end)
    builder.position_at_end(body)
    yield
    # LLVM's own unrolling would only lengthen the compilation.
    _forbid_unrolling(builder.branch(test))
    builder.position_at_end(end)


def _forbid_unrolling(back_edge: Any) -> None:
    module = back_edge.module
    hints = [module.add_metadata([f"llvm.loop.{name}"]) for name in ("unroll.disable", "disable_nonforced")]
    identity = ir.MDValue(module, hints, name=str(len(module.metadata)))
    identity.operands = (identity, *hints)  # a loop's metadata must begin with itself
    back_edge.set_metadata("llvm.loop", identity)


def vectors(length: Word, lanes: int, readable: Word = None) -> Iterator[tuple[Traced, Traced | None]]:
    """Where each whole vector starts, with None. The body is traced again for a partial one and its count.

    A last vector that goes past `readable` counts as partial too.
    """
    whole = (word(length) if readable is None else least(length, readable)) // lanes * lanes
    for at in loop(0, whole, lanes):
        yield at, None
    with when(whole < length):
        yield whole, length - whole


class Variable:
    """A value that changes in a loop or under a condition."""

    def __init__(self, initial: Traced) -> None:
        self._initial = initial
        self._memory = cgutils.alloca_once(initial.builder, initial.value.type)
        self.value = initial

    @property
    def value(self) -> Traced:
        return self._initial.wrap(self._initial.builder.load(self._memory))

    @value.setter
    def value(self, new: Traced) -> None:
        self._initial.builder.store(new.value, self._memory)


class Pointer:
    """The address of elements of a numpy type. Nothing is checked."""

    def __init__(self, address: Traced, storage: str = "float32") -> None:
        self.storage, self._type, self._origin = storage, from_dtype(np.dtype(storage)), address
        self._context, self._builder = address.context, address.builder
        self._value = self._builder.inttoptr(
            address.value, self._context.get_data_type(self._type).as_pointer()
        )

    @property
    def address(self) -> Traced:
        return self._origin.wrap(self._builder.ptrtoint(self._value, INT64))

    def __add__(self, offset: Word) -> "Pointer":
        moved = object.__new__(Pointer)
        vars(moved).update(vars(self), _value=self._builder.gep(self._value, [word(offset).value]))
        return moved

    def __getitem__(self, index: Word) -> Traced:
        return self._origin.wrap(self._builder.load((self + index)._value, align=1))

    def __setitem__(self, index: Word, value: Traced) -> None:
        (self + index).store(value)

    def load(self, lanes: int, count: Traced | None = None) -> Traced:
        """A vector. The lanes from `count` on are zero, and are not read."""
        if count is not None:
            return emit_load(self._context, self._builder, self._value, self._type, count.value, lanes)
        vector = ir.VectorType(self._context.get_data_type(self._type), lanes).as_pointer()
        return self._origin.wrap(self._builder.load(self._builder.bitcast(self._value, vector), align=1))

    def load_where(self, mask: Traced, others: Traced) -> Traced:
        """The lanes of `others` stand where the mask is false, and memory is not read there."""
        return emit_masked_load(self._value, mask, others)

    def store(self, value: Traced, count: Traced | None = None) -> None:
        """Write a value in its own type, or its first `count` lanes."""
        if count is not None:
            emit_store(self._value, count.value, value)
        else:
            self._builder.store(
                value.value, self._builder.bitcast(self._value, value.value.type.as_pointer()), 1
            )

    def stream(self, value: Traced) -> None:
        """Write a whole cache line past the cache. Other threads see it only after a `fence`."""
        line = self._builder.bitcast(self._value, value.value.type.as_pointer())
        hint = self._builder.module.add_metadata([INT32(1)])
        self._builder.store(value.value, line, CACHE_LINE).set_metadata("nontemporal", hint)

    def copy_from(self, source: "Pointer", count: Word) -> None:
        """The two ranges must not overlap."""
        size = np.dtype(self.storage).itemsize
        cgutils.raw_memcpy(self._builder, self._value, source._value, word(count).value, size)

    def broadcast(self, lanes: int) -> Traced:
        return emit_splat(self[0], lanes)

    def prefetch(self, offset: int = 0, locality: int = 2, *, size: int = CACHE_LINE) -> None:
        """Prefetch `size` bytes, from `offset` bytes on."""
        for line in range(offset, offset + size, CACHE_LINE):
            emit_prefetch(self._builder, self._value, INT64(line), locality)

    def read_shared(self) -> Traced:
        return self._origin.wrap(self._builder.load_atomic(self._value, "acquire", 8))

    def write_shared(self, value: Word) -> None:
        self._builder.store_atomic(word(value).value, self._value, "release", 8)

    def add_shared(self, value: Word) -> Traced:
        """Add to a word that other threads add to, and return what it held."""
        return self._origin.wrap(self._builder.atomic_rmw("add", self._value, word(value).value, "acq_rel"))

    def replace_shared(self, old: Word, new: Word) -> Traced:
        """Write `new` if the word holds `old`, and return whether it did."""
        found = self._builder.cmpxchg(self._value, word(old).value, word(new).value, "acq_rel", "acquire")
        return self._origin.wrap(self._builder.extract_value(found, 1))


def fence() -> None:
    _function.get().builder.fence("seq_cst")


def pause() -> None:
    """The spin-wait hint, which lets the core's other hardware thread run."""
    builder = _function.get().builder
    if builder.module.triple.startswith("x86_64"):
        emit_call(builder, "llvm.x86.sse2.pause")
    elif builder.module.triple.startswith(("aarch64", "arm64")):
        emit_call(builder, "llvm.aarch64.isb", INT32(15))


def yield_core() -> None:
    emit_call(_function.get().builder, "SwitchToThread" if sys.platform == "win32" else "sched_yield")
