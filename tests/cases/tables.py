"""Writing rows and tables for tests."""

import csv

from ge.cases.running import row_settings, run_rows
from ge.cases.table import Row
from ge.cases.workers import tasks_of


def cells(op, inputs, dtypes="float32", outputs="", attributes="", ranges="", **others):
    named = {"op_name": op, "input_shapes": inputs, "input_dtypes": dtypes, "output_shapes": outputs}
    named |= {"attributes": attributes, "input_data_ranges": ranges, "testcase_name": "case", **others}
    return {column: str(cell) for column, cell in named.items() if cell != ""}


def outcome(row, standard="mixed", save=None, options=None, max_elements=10**6):
    settings = row_settings(options or {}, standard, max_elements, 0, save)
    return run_rows(tasks_of([Row("table.csv", 2, row)]), settings)[0]


def write_table(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def files_under(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
