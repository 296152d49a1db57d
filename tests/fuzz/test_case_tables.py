"""Damaged case tables: a table is read or refused, and each row ends in an outcome with a clear reason."""

import re
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from ge import GeError
from ge.cases.table import parse_cell, parse_table
from tests.cases.tables import outcome
from tests.cases.test_rows import PASSING
from tests.conftest import ROOT

from .test_graph_files import seeded

TABLE = (ROOT / "samples" / "case_table" / "cases.csv").read_bytes()
COLUMNS = sorted({column for row in PASSING.values() for column in row} | {"precision_tolerances"})
KEYS = st.sampled_from(["axes", "axis", "perm", "shape", "dst_type", "mode", "N", "x", "k", "decimals", 1])
WORDS = st.sampled_from(["float16", "int64", "bool", "string", "ND", "NCHW", "FRACTAL_NZ", "ELEWISE", ""])
ATOMS = (
    st.none() | st.booleans() | st.integers(-3, 9) | st.sampled_from([2**63, 10**300]) | st.floats() | WORDS
)
LITERALS = st.recursive(ATOMS, lambda inner: st.lists(inner, max_size=4).map(tuple), max_leaves=10)


def check(row):
    """A reason that starts with the name of an exception is one that no check foresaw."""
    result = outcome(row, max_elements=10**4)
    assert (result.status == "passed") == (result.reason is None)
    assert not re.match(r"\w+(Error|Exception): ", result.reason or "")


@seeded
@given(st.lists(st.tuples(st.integers(0, len(TABLE)), st.integers(0, 9), st.binary(max_size=4)), max_size=4))
def test_damaged_bytes(edits):
    data = TABLE
    for start, length, patch in edits:
        data = data[:start] + patch + data[start + length :]
    with suppress(GeError):
        for row in parse_table(data, "t"):
            check(row.cells)


@seeded
@given(
    st.sampled_from(list(PASSING.values())),
    st.sampled_from(COLUMNS),
    LITERALS,
    st.dictionaries(KEYS, LITERALS, max_size=2),
)
def test_odd_cells(row, column, value, attributes):
    check({**row, column: repr(value)})
    check({**row, "attributes": repr(attributes)})


@seeded
@given(LITERALS.filter(lambda value: "nan" not in repr(value)))
def test_a_literal_reads_back(value):
    assert parse_cell(repr(value)) == value
