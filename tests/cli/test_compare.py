"""The commands that read tensor files: compare, print and convert."""

import csv

import ml_dtypes
import numpy as np
import pytest

import ge
from tests.dumps import NC1HWC0, chain, container, dump_all, fractal_nz, nc1hwc0, tensor, values, write

X = np.float32([[1, 2, 3], [4, 5, 6]])
IMAGE = values(1, 3, 4, 5)


def test_the_status_tells_equal_from_different_from_unreadable(ge_run, tmp_path):
    write(tmp_path / "g.npy", X)
    write(tmp_path / "a.bin", X)
    assert ge_run("compare", "a.bin", "g.npy", "--json")["passed"] is True
    write(tmp_path / "a.bin", np.where(X == 6, np.nan, X))
    (row,) = ge_run("compare", "a.bin", "g.npy", "--json", status=1)["tensors"]
    assert row["worst"] == [
        {"index": [1, 2], "actual": "nan", "golden": 6, "actual_offset": 20, "golden_offset": 148}
    ]
    assert "[1, 2]  nan     6.0     20 / 148" in ge_run("compare", "a.bin", "g.npy", status=1)
    write(tmp_path / "a.bin", X.astype("float64"))
    assert "a.bin has 48 bytes" in ge_run("compare", "a.bin", "g.npy", status=2)
    ge_run("compare", "a.bin", "g.npy", "--dtype", "DT_DOUBLE", "--shape", "2x3", "--standard", "exact")
    assert "absent" in ge_run("compare", "absent", "g.npy", status=2)


def test_the_csv_has_msaccucmps_columns(ge_run, tmp_path):
    write(tmp_path / "a" / "Add.add1.1.1.1", container("add1", [np.float32([2, 4, 6, 8])]))
    write(tmp_path / "g" / "add1.0.1.npy", np.float32([1, 2, 3, 4]))
    ge_run("compare", "a", "g", "--csv", "result.csv", "--kl", status=1)
    header, row = csv.reader((tmp_path / "result.csv").read_text().splitlines())
    assert (
        ",".join(header[:10])
        == "Index,OpType,NPUDump,DataType,Address,GroundTruth,DataType,Address,TensorIndex,Shape"
    )
    assert row[:10] == [
        "0",
        "Add",
        "add1",
        "float32",
        "NaN",
        "add1",
        "float32",
        "NaN",
        "add1:output:0",
        "[4]",
    ]
    found = dict(zip(header, row, strict=True))
    assert (found["CosineSimilarity"], found["RootMeanSquareError"]) == ("1.000000", "2.738613")
    assert (found["StandardDeviation"], found["MismatchCount"]) == ("(5.000;2.236),(2.500;1.118)", "4")


def test_a_report_does_not_replace_what_it_is_about(ge_run, tmp_path):
    before = write(tmp_path / "g.npy", X).read_bytes()
    ge_run("compare", "g.npy", "g.npy", "--csv", "./g.npy", status=2)
    assert (tmp_path / "g.npy").read_bytes() == before


def test_names_become_no_escape_and_no_formula(ge_run, tmp_path):
    net = chain(names=("=cmd|'/c calc'!A1", "\x1b]0;owned\x07\nPASSED"))
    dump_all(tmp_path / "a", net, [X])
    dump_all(tmp_path / "g", net, [X + 1])
    shown = ge_run("compare", "a", "g", "--csv", "result.csv", status=1) + ge_run("print", "a")
    assert "owned" in shown
    assert not any(char in shown for char in ("\x1b", "\x07", "\nPASSED"))
    cells = [cell for row in csv.reader((tmp_path / "result.csv").read_text().splitlines()) for cell in row]
    assert "'=cmd|'/c calc'!A1" in cells
    assert all(cell.isprintable() and not cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ([], "1.0 2.0 3.0\n4.0 5.0 6.0\n"),
        (["-n", 4, "--delim", ", "], "1.0, 2.0, 3.0, 4.0\n"),
        (["--rows", 2, "--cols", 2, "--delim", r"\t", "--row-delim", ";"], "1.0\t2.0;4.0\t5.0\n"),
    ],
)
def test_print_shows_a_window_of_any_kind_of_file(ge_run, tmp_path, options, shown):
    ge.dump_io(tmp_path / "dump", chain(), [X], [X * 2])
    np.savez(tmp_path / "x.npz", x=X)
    files = [
        [write(tmp_path / "x.npy", np.asfortranarray(X))],
        [write(tmp_path / "x.bin", X), "--dtype", "fp32", "--shape", "[2, 3]"],
        [
            write(tmp_path / "nz.bin", fractal_nz(X)),
            "--dtype",
            "fp32",
            "--shape",
            "2,3",
            "--format",
            "FRACTAL_NZ",
        ],
        [write(tmp_path / "Add.a.1.1.1", container("a", [X], [X * 2])), "--tensor", "output_0"],
        *(["x.npz"], ["dump/net_input_0.bin"], ["dump", "--tensor", "input_0"]),
    ]
    for file in files:
        assert ge_run("print", *file, *options) == shown


def test_print_reads_only_what_it_shows(ge_run, tmp_path):
    with open(tmp_path / "sparse.bin", "wb") as file:
        file.truncate(1 << 38)
    described = ["sparse.bin", "--dtype", "int32", "--shape", "262144,262144"]
    assert ge_run("print", *described, "--rows", 2, "--cols", 1, "--json")["values"] == [[0], [0]]
    assert "showing 100 of 68,719,476,736" in ge_run("print", *described)


def test_print_refuses_what_is_not_there(ge_run, tmp_path):
    write(tmp_path / "x.npy", X)
    assert "asked for 7 elements, but the tensor has 6" in ge_run("print", "x.npy", "-n", 7, status=2)
    assert "holds float32, not int32" in ge_run("print", "x.npy", "--dtype", "int32", status=2)
    assert "--dtype" in ge_run("print", write(tmp_path / "x.bin", X), status=2)


def test_convert_changes_layouts_both_ways(ge_run, tmp_path):
    write(tmp_path / "x.npy", IMAGE)
    ge_run("convert", "x.npy", "blocked.bin", "--to-format", "NC1HWC0")
    assert (tmp_path / "blocked.bin").read_bytes() == nc1hwc0(IMAGE).tobytes()
    described = ["--dtype", "float32", "--shape", "1,3,4,5", "--format", "NC1HWC0"]
    ge_run("convert", "blocked.bin", "back.npy", *described, "--to-format", "NHWC")
    assert np.array_equal(np.load(tmp_path / "back.npy"), IMAGE.transpose(0, 2, 3, 1))
    ge_run("convert", "back.npy", "again.npy", "--format", "NHWC", "--to-format", "NC1HWC0")
    assert np.array_equal(np.load(tmp_path / "again.npy"), nc1hwc0(IMAGE))
    assert "lacks the axes" in ge_run(
        "convert", write(tmp_path / "m.npy", X), "o.npy", "--to-format", "NHWC", status=2
    )


def test_convert_takes_containers_apart(ge_run, tmp_path):
    file = write(
        tmp_path / "Conv.c.1.1.1", container("c", [tensor(nc1hwc0(IMAGE), NC1HWC0, IMAGE.shape)], [X])
    )
    ge_run("convert", file, "y.npy")
    assert np.array_equal(np.load(tmp_path / "y.npy"), IMAGE)
    ge_run("convert", file, "all.npz")
    assert np.array_equal(np.load(tmp_path / "all.npz")["c:input:0"], X)
    assert "choose with --tensor" in ge_run("convert", "all.npz", "one.npy", status=2)


def test_convert_keeps_the_bits_of_bfloat16(ge_run, tmp_path):
    ge_run("convert", write(tmp_path / "x.bin", bytes.fromhex("c03f00c0")), "x.npy", "--dtype", "bf16")
    assert np.load(tmp_path / "x.npy").view(ml_dtypes.bfloat16).astype(float).tolist() == [1.5, -2]
    assert ge_run("print", "x.npy") == "1.5 -2.0\n"


def test_convert_rewrites_a_graph(ge_run, tmp_path):
    ge.save(chain(), tmp_path / "net.air")
    ge_run("convert", "net.air", "net.txt")
    assert 'type: "Square"' in (tmp_path / "net.txt").read_text()
    ge_run("convert", "net.txt", "again.air")
    assert (tmp_path / "again.air").read_bytes() == (tmp_path / "net.air").read_bytes()


def test_one_report_does_not_replace_the_other(ge_run):
    np.save("y.npy", np.float32([1]))
    assert "both write" in ge_run("compare", "y.npy", "y.npy", "--csv", "r", "--html", "./r", status=2)
