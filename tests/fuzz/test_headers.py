"""Damaged REG_OP headers."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ge import GeError
from ge.registry import catalog
from tests.registry.test_headers import HEADER, load

from .effort import seeded

PIECES = [*'(){},"\\.#*/-\n\0', "/*", "1e999", "9" * 30, "REG_OP(", ".ATTR(a, Int, ", "DT_X", "(" * 3000]
edits = st.tuples(st.integers(0, len(HEADER)), st.integers(0, 6), st.sampled_from(PIECES))


@pytest.mark.filterwarnings("ignore::ge.GeWarning")
@seeded
@given(edits=st.lists(edits, min_size=1, max_size=4))
def test_a_damaged_header_gives_at_most_warnings(edits, tmp_path, scratch_registry):
    text = HEADER
    for at, removed, piece in edits:
        text = text[:at] + piece + text[at + removed :]
    with suppress(GeError):
        assert all(catalog.find(type) for type in load(tmp_path, text))
