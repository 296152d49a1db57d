from ge.wording import table


def test_a_table_is_aligned_after_its_cells_are_escaped():
    assert table([["a\nb", 1], ["c", ""], ["\x1b", 22]]) == ["a\\nb  1", "c", "\\x1b  22"]


def test_a_long_cell_does_not_widen_the_other_rows():
    assert table([["abcdefgh", "x"], ["a", "y"]], widest=3) == ["abcdefgh  x", "a    y"]
