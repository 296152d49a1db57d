"""Cells and tables, as people and spreadsheets write them."""

import csv
import io
import math

import pytest

from ge import GeError
from ge.cases.attributes import sort_attributes
from ge.cases.case import read_case
from ge.cases.table import Row, parse_cell, parse_table
from ge.cases.workers import tasks_of
from ge.registry import catalog

from .tables import cells, outcome

RECORDS = [
    ["testcase_name", "op_name", "input_shapes", "remark"],
    ["first", "relu", "((2, 3),)", "基础用例"],
    ["second", "add", "((2,), (2,))", "two\nlines; one cell"],
]
CELLS = [dict(zip(RECORDS[0], record, strict=True)) for record in RECORDS[1:]]


def as_csv(records=RECORDS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(records)
    return text.getvalue()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" [[2, 3], (), None] ", ((2, 3), (), None)),
        ("(-inf, float('inf'), +1e-3, 1-2j)", (-math.inf, math.inf, 0.001, 1 - 2j)),
        ("{'a': TRUE, 'b': [-1]}", {"a": True, "b": (-1,)}),
        ("(\u2018ND\u2019, NCHW)", ("ND", "NCHW")),
        ("", None),
    ],
)
def test_a_cell_is_a_literal(text, value):
    assert parse_cell(text) == value


@pytest.mark.parametrize(
    "text",
    [
        "print(1)",
        "9**9**9",
        "[0] * 9",
        "(1).real",
        "{**{}}",
        "-'a'",
        "(1,",
        "9" * 999,
        "(" * 999,
        "-" * 99999 + "1",
    ],
    ids=lambda text: text[:9],
)
def test_nothing_is_evaluated(text):
    with pytest.raises(GeError, match="is not a literal"):
        parse_cell(text)


SAVED = {
    "mark": as_csv().encode("utf-8-sig"),
    "crlf": as_csv(lineterminator="\r\n").encode(),
    "semicolons": as_csv(delimiter=";").encode(),
    "utf-16 with tabs": as_csv(delimiter="\t").encode("utf-16"),
    "gbk": as_csv().encode("gbk"),
    "title": as_csv([["Cases by op_name, v2"], [], *RECORDS], delimiter=";").encode(),
    "blank rows": as_csv([RECORDS[0], [""] * 4, RECORDS[1], [], RECORDS[2], [" "]]).encode(),
    "capitals": as_csv([[" TestCase_Name", "OP_NAME ", "Input Shapes", "Remark"], *RECORDS[1:]]).encode(),
    "joined": as_csv([*RECORDS[:2], RECORDS[0][::-1], RECORDS[2][::-1]]).encode(),
    "empty column": as_csv([["", *record, ""] for record in RECORDS]).encode(),
    "unquoted tuples": as_csv().replace('"((2, 3),)"', "((2, 3),)").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(form):
    def unspaced(rows):
        return [{column: cell.replace(" ", "") for column, cell in row.items()} for row in rows]

    assert unspaced(row.cells for row in parse_table(SAVED[form], "t")) == unspaced(CELLS)


def test_a_stray_quote_or_cell_spoils_only_its_own_row():
    rows = parse_table(b'op_name,input_shapes\nabs,"((2,),)\nneg,"((2,),)"\nexp,(),9\n', "t")
    assert [(row.line, row.problem is None) for row in rows] == [(2, False), (3, True), (4, False)]
    assert rows[1].cells == {"op_name": "neg", "input_shapes": "((2,),)"}


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"", "no case table"), (b"PK\x03\x04", "workbook"), (b"op_name,attributes,Attributes\n", "twice")],
)
def test_what_is_no_table_is_refused(data, message):
    with pytest.raises(GeError, match=message):
        parse_table(data, "t")


def test_each_row_gets_a_safe_folder_of_its_own():
    rows = parse_table(b"testcase_name,op_name\na,abs\nA,abs\na,abs\n../b,abs\n,abs\n", "t")
    assert [task.folder for task in tasks_of(rows)] == ["a", "A-2", "a-3", "_._b", "line_6"]


def test_the_columns_of_older_tables_have_todays_names():
    table = (
        b"op_name,dyn_inputs,stc_inputs,stc_input_dtypes,other_runtime_params\nelu,[[-1]],[[2]],float32,{}\n"
    )
    (row,) = parse_table(table, "t")
    assert (row.cells["input_shapes"], row.cells["input_dtypes"]) == ("[[2]]", "float32")
    assert row.cells["attributes"] == "{}"


@pytest.mark.parametrize("padding", ["valid", "VALID"])
def test_a_mode_that_ge_ignores_leaves_the_pads_and_ceil_mode_to_decide(padding):
    window = {"ksize": [2, 1, 1], "strides": [2], "pads": [0], "ceil_mode": True, "data_format": "NCDHW"}
    attributes = window | {"padding": padding}
    row = cells("avg_pool3_d", ((1, 1, 5, 1, 1),), outputs=((1, 1, 3, 1, 1),), attributes=attributes)
    assert outcome(row).status == "passed"


def test_an_attribute_may_have_the_suffix_of_a_reserved_name():
    row = cells(
        "nan_to_num", ((4,),), outputs="ELEWISE", attributes={"nan_in__": 1.0, "posinf": 2.0, "neginf": 3.0}
    )
    case = read_case(Row("t", 2, row), catalog.require("NanToNum"))
    assert sort_attributes(case)[0] == {"nan": 1.0, "posinf": 2.0, "neginf": 3.0}
