"""The public surface changes only on purpose.

`released/` lists what each release offered, and is never edited. `added/` lists what has come since, a file
for each feature. `internal.txt` lists the members of public classes that serve other modules and not users.
"""

from pathlib import Path

from .listing import operators, surface

HERE = Path(__file__).parent


def listed(pattern):
    lines = (line for path in HERE.glob(pattern) for line in path.read_text(encoding="utf-8").splitlines())
    return {line for line in lines if line and not line.startswith("#")}


def test_nothing_that_was_released_is_gone():
    assert sorted(listed("released/*.txt") - surface() - set(operators())) == []


def test_whatever_is_new_is_listed():
    internal = listed("internal.txt")
    unlisted = surface() - listed("*/*.txt")
    assert sorted(line for line in unlisted if line.partition("(")[0] not in internal) == []


def test_the_lists_name_nothing_that_does_not_exist():
    assert sorted((listed("added/*.txt") | listed("internal.txt")) - surface()) == []
