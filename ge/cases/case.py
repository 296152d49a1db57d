"""What a row says, with its columns gathered tensor by tensor."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from ..error import GeError, located
from ..graph import DataType, Format, TensorDesc, dtypes
from ..graph.layouts import is_blocked, parse_format
from ..graph.limits import MAX_RANK
from ..registry import Input, Output
from ..registry.infer import broadcast_shapes
from ..registry.operator import Operator
from ..session.drawing import Range
from .table import Row, parse_cell

_T = TypeVar("_T")
Dims = tuple[int, ...]


_USUAL_RANGE = Range()


@dataclass(frozen=True)
class CaseTensor:
    """One input or output. A shape or a type that the row leaves open is None."""

    port: Input | Output
    name: str
    shape: Dims | None
    dtype: DataType | None = None
    format: Format = Format.FORMAT_ND
    origin_shape: Dims | None = None
    origin_format: Format | None = None
    range: Range = _USUAL_RANGE

    @property
    def dims(self) -> Dims:
        """The shape before any blocking."""
        is_laid_out = is_blocked(self.format) and self.origin_shape is not None
        return (self.origin_shape if is_laid_out else self.shape) or ()

    @property
    def size(self) -> int:
        return math.prod(self.shape or ())

    def desc(self) -> TensorDesc:
        desc = TensorDesc(
            self.shape, self.format, DataType.DT_UNDEFINED if self.dtype is None else self.dtype
        )
        if is_blocked(self.format):
            desc.set_origin_shape(self.dims)
            desc.set_origin_format(self.format if self.origin_format is None else self.origin_format)
        elif self.format is Format.FORMAT_ND and self.origin_format is not None:
            desc.set_format(self.format if is_blocked(self.origin_format) else self.origin_format)
        return desc


@dataclass(frozen=True)
class Case:
    name: str
    operator: Operator
    inputs: list[CaseTensor]  # those that are present
    outputs: list[CaseTensor]
    attributes: dict[str, Any]
    tolerances: list[tuple[float | None, ...]]  # for each output: rtol, and the share that may exceed it
    atols: list[float | None]
    unknown_shapes: tuple[int, ...]  # the outputs whose shape depends on values

    def input(self, port: str) -> CaseTensor | None:
        return next((each for each in self.inputs if each.port.name == port), None)


def read_case(row: Row, operator: Operator) -> Case:
    attributes = _cell(row, "other_compilation_params", _attributes) | _cell(row, "attributes", _attributes)
    inputs = _tensors(row, "input", operator.inputs, attributes)
    for each in inputs:
        if each.dtype is None or min(each.shape or (), default=0) < 0:
            raise GeError(f"input {each.name!r} needs a type in input_dtypes, and dims of 0 or more")
    # For an operator that has no outputs, a row lists the inputs that it updates.
    results = operator.outputs or [port for port in operator.inputs if port.name in operator.updates]
    return Case(
        row.name,
        operator,
        inputs,
        _tensors(row, "output", results, {}, elementwise=inputs),
        attributes,
        _cell(row, "precision_tolerances", lambda value: list(map(_tolerance, _leaves(value, _is_range)))),
        _cell(row, "absolute_precision", lambda value: list(map(_optional, _leaves(value, _is_word)))),
        _cell(row, "output_shape_unknown_indexes", lambda value: tuple(_leaves(value, _is_word))),
    )


@contextmanager
def _in_column(row: Row, column: str) -> Iterator[None]:
    try:
        yield
    except GeError as error:
        raise located(column, error) from None
    except (TypeError, ValueError, AttributeError, OverflowError):
        raise GeError(f"{column}: {row.cells.get(column)!r:.80} does not have the column's form") from None


def _cell(row: Row, column: str, read: Callable[[Any], _T]) -> _T:
    text = row.cells.get(column, "")
    if column == "absolute_precision" and text[:1].isdigit():
        text = text.replace(",", ".")  # a spreadsheet's decimal comma
    with _in_column(row, column):
        return read(parse_cell(text))


def _attributes(value: Any) -> dict[str, Any]:
    return {key.strip(): each for key, each in (value or {}).items() if each is not None}


def _is_word(value: Any) -> bool:
    return not isinstance(value, tuple)


def _is_range(value: Any) -> bool:
    """Whether this is what one tensor has in a column of shapes or of ranges, rather than a list of such."""
    return _is_word(value) or all(map(_is_word, value))


def _leaves(value: Any, is_leaf: Callable[[Any], bool]) -> list[Any]:
    if is_leaf(value):
        return [] if value in (None, ()) else [value]
    return [leaf for each in value for leaf in ([each] if is_leaf(each) else _leaves(each, is_leaf))]


def _range(value: Any) -> Range:
    given = (value,) if _is_word(value) else value or (None,)
    numbers = [float(each) if isinstance(each, str) else each for each in given]
    low, high, *musts = numbers * 2 if len(numbers) == 1 else numbers
    if not all(isinstance(each, int | float | None) for each in (low, high, *musts)):
        raise TypeError
    low, high = -2 if low is None else low, 2 if high is None else high
    return Range(low, high, tuple(each for each in musts if each is not None))


def _optional(number: Any) -> float | None:
    return None if number is None else float(number)


def _tolerance(value: Any) -> tuple[float | None, ...]:
    return tuple(map(_optional, (*((value,) if _is_word(value) else value), None, None)[:2]))


def _dims(value: Any) -> Dims:
    dims = (value,) if _is_word(value) else value
    if len(dims) > MAX_RANK:
        raise GeError(f"a shape has rank {len(dims)}, more than the limit of {MAX_RANK}")
    if not all(isinstance(dim, int | float) and dim == int(dim) and abs(dim) < 2**63 for dim in dims):
        raise TypeError
    return tuple(map(int, dims))


def _entries(value: Any, is_leaf: Callable[[Any], bool]) -> Sequence[Any]:
    """A column's entries. A lone one often lacks the comma that would make it a tuple of one."""
    if value is None or value == ():
        return ()
    is_lone = _is_word(value) or (is_leaf(value) and any(each is not None for each in value))
    return (value,) if is_lone else value


def _spread(entries: Sequence[Any], counts: Sequence[int], is_leaf: Callable[[Any], bool]) -> list[Any]:
    """One leaf for each tensor, where entry i of the shapes has `counts[i]`. The last covers the rest."""
    if len(entries) == sum(counts) and all(map(is_leaf, entries)):
        return list(entries)
    spread = []
    for index, count in enumerate(counts):
        entry = entries[min(index, len(entries) - 1)] if entries else None
        leaves = [entry] if is_leaf(entry) else entry or [None]
        spread += [leaves[min(number, len(leaves) - 1)] for number in range(count)]
    return spread


def _tensors(
    row: Row,
    side: str,
    ports: Sequence[Input | Output],
    constants: Mapping[str, Any],
    elementwise: Sequence[CaseTensor] = (),
) -> list[CaseTensor]:
    column = f"{side}_shapes" if f"{side}_shapes" in row.cells else f"{side}_ori_shapes"
    value = _cell(row, column, lambda value: value)
    is_open = side == "output" and (value is None or str(value).upper() in ("ELEWISE", "REDUCE"))
    with _in_column(row, column):
        if is_open:
            operands = [each.shape or () for each in elementwise]
            shape = broadcast_shapes(*operands) if str(value).upper() == "ELEWISE" else None
            groups: list[list[Any]] = [[shape] for _ in ports]
        else:
            entries = [()] if value == () and ports else _entries(value, _is_range)
            groups = [[entry] if _is_range(entry) else list(entry) for entry in entries]
        shapes = [None if shape is None else _dims(shape) for group in groups for shape in group]
        counts = list(map(len, groups))
        owners = _owners(ports, counts, constants)

    def spread(name: str, read: Callable[[Any], _T], is_leaf: Callable[[Any], bool]) -> list[_T | None]:
        def leaves(value: Any) -> list[_T | None]:
            found = _spread(_entries(value, is_leaf), counts, is_leaf)
            present = (is_open or shape is not None for shape in shapes)
            pairs = zip(found, present, strict=True)
            return [read(leaf) if is_there and leaf not in (None, "") else None for leaf, is_there in pairs]

        return _cell(row, f"{side}_{name}", leaves)

    types, formats = spread("dtypes", dtypes.parse, _is_word), spread("formats", parse_format, _is_word)
    origin_formats = spread("ori_formats", parse_format, _is_word)
    is_laid_out = any(format is not None and is_blocked(format) for format in formats)
    origins: Sequence[Dims | None] = [None] * len(shapes)
    if is_laid_out and is_open and elementwise:
        origins = [broadcast_shapes(*(each.dims for each in elementwise))] * len(shapes)
        origin_formats = [elementwise[0].origin_format] * len(shapes)
    elif is_laid_out:
        origins = spread("ori_shapes", _dims, _is_range)
    ranges = spread("data_ranges", _range, _is_range)
    tensors = []
    for at, (port, name) in enumerate(owners):
        if port is not None and (is_open or shapes[at] is not None):
            format = next(f for f in (formats[at], origin_formats[at], Format.FORMAT_ND) if f is not None)
            fields = (
                shapes[at],
                types[at],
                format,
                origins[at],
                origin_formats[at],
                ranges[at] or _USUAL_RANGE,
            )
            tensors.append(CaseTensor(port, name, *fields))
        elif shapes[at] is not None:
            raise GeError(f"{column} has {len(shapes)} tensors, but the operator has {len(ports)} {side}s")
    return tensors


def _owners(
    ports: Sequence[Input | Output], counts: Sequence[int], constants: Mapping[str, Any]
) -> list[tuple[Input | Output | None, str]]:
    """The port of each tensor, and its name there. A dynamic port's may lack the tuple around them."""
    if len(counts) < sum(port.kind != "optional" for port in ports):
        listed = [port for port in ports if port.name not in constants]
        ports = listed if len(listed) == len(counts) else ports
    dynamic = [index for index, port in enumerate(ports) if port.kind == "dynamic"]
    if len(dynamic) == 1 and len(counts) > len(ports):
        start, stop = dynamic[0], dynamic[0] + len(counts) - len(ports) + 1
        counts = [*counts[:start], sum(counts[start:stop]), *counts[stop:]]
    owners: list[tuple[Input | Output | None, str]] = []
    for index, count in enumerate(counts):
        port = ports[index] if index < len(ports) else None
        if port is not None and port.kind == "dynamic":
            owners += [(port, f"{port.name}{number}") for number in range(count)]
        elif port is not None and count > 1:
            raise GeError(f"{port.name!r} is one tensor, but is given {count}")
        else:
            owners += [(port, port.name if port else "")] * count
    return owners
