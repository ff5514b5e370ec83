import datetime
import os
import sys
import threading
from types import SimpleNamespace

import openpyxl
import pytest

from tprd_cli.encoding.training import prepare
from tprd_cli.errors import InputError
from tprd_cli.reading.layout import find_layout
from tprd_cli.reading.numbers import read_numbers
from tprd_cli.reading.reader import read_batches, read_table

PLAIN = "site,x,y\na,1.5,10\nb,-2.25,2000\na,3,30\n"
NUMBERS = [[1.5, -2.25, 3], [10, 2000, 30]]


@pytest.fixture
def read(tmp_path):
    def run(text, **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "t.csv", **options)

    return run


def numbers(table, columns=(1, 2)):
    return [read_numbers(table, j).tolist() for j in columns]


@pytest.mark.parametrize(
    ("text", "first_line"),
    [
        (PLAIN, 2),
        ("\N{BYTE ORDER MARK}" + PLAIN, 2),
        (PLAIN.replace("\n", "\r\n"), 2),
        (PLAIN.replace("\n", "\r"), 2),
        (PLAIN.replace(",", "\t"), 2),
        (PLAIN.replace(",", "|"), 2),
        (PLAIN.replace(",", "  \t "), 2),
        (PLAIN.replace(",", " , "), 2),
        (PLAIN.replace("\n", ",\n") + ",,,\n", 2),
        (PLAIN.replace(",", ";").replace(".", ","), 2),
        (PLAIN.replace(",", " ").replace(".", ","), 2),
        ("# " + PLAIN.replace(",", " "), 2),
        ("# " + PLAIN, 2),
        (PLAIN.replace("site,x", '"site" , "x" '), 2),
        ("Yields of 2024, by site\n\n" + PLAIN, 4),
        ("# Exported: 2024-01-05\nOperator:,Kim\n" + PLAIN, 4),
        ("sep=,\n" + PLAIN, 3),
        ("Inputs,,Output\n" + PLAIN, 3),
        (PLAIN.replace("y\n", "y\n,mm,kg\n"), 3),
        (PLAIN.replace("y\n", "y\n,-,-\n"), 3),
        (PLAIN + "Total,2.25,2040\nMean,0.75,680\n", 2),
        (PLAIN.replace("\nb", "\n# recalibrated\nb"), 2),
        ("```csv\n" + PLAIN + "```\n", 3),
    ],
)
def test_every_layout_gives_the_same_table(read, text, first_line):
    table = read(text)
    assert table.names == ["site", "x", "y"]
    assert numbers(table) == NUMBERS
    assert table.lines[0] == first_line


def test_lines_count_blank_rows_and_breaks_inside_cells(read):
    assert read('site,y\n"a\nb",1\n\n , \nc,2\n').lines.tolist() == [2, 6]


def test_skipped_rows_are_noted(read, heard):
    read("Title\n" + PLAIN + "Total,1,2\n")
    assert "line 1 " in heard[0]
    assert "line 6" in heard[1]


@pytest.mark.parametrize("labels", [["part", "total", "total"], ["total", "part", "total"]])
def test_total_can_be_a_category(read, labels):
    assert len(read("kind,y\n" + "".join(f"{label},1\n" for label in labels))) == 3


@pytest.mark.parametrize(
    "text",
    ["a,1,2\nb,3,4\n", "a 1 2\nb 3 4\n", "Title\na,1,2\nb,3,4\n", "# Run: 5\na 1 2\nb 3 4\n"],
)
def test_no_header(read, text):
    table = read(text)
    assert not table.origin.has_header
    assert numbers(table) == [[1, 3], [2, 4]]
    assert table.index("3") == table.index("Column 3") == 2


@pytest.mark.parametrize(
    "header", ["id,400,410,y", "x,2023,2024,2025", "400,410,420,430", "0,1,2,3"]
)
def test_some_names_may_be_numbers(read, header):
    assert read(header + "\n1,2.5,3,4\n5,6.5,7,8\n").names == header.split(",")


def test_units_stay_with_their_names():
    head = [(1, ["Temp", "(C)", "Yield", "[g]"]), (2, ["1", "2"]), (3, ["3", "4"])]
    assert find_layout(head).header == ["Temp (C)", "Yield [g]"]


def test_a_long_file_is_refused_from_its_line_count(read, monkeypatch):
    monkeypatch.setattr("tprd_cli.reading.table.MAX_CELLS", 110_000)
    with pytest.raises(InputError, match="150,000 rows of 2 columns would need"):
        read("x,y\n" + "1,2\n" * 150_000)


def test_a_mistyped_first_row_is_not_taken_for_a_header_or_units(read):
    table = read("site,y\na,oops\nb,2\na,3\nb,4\n")
    with pytest.raises(InputError, match='line 2, column "y": "oops"'):
        read_numbers(table, 1)


def test_expected_names_pick_the_header(read):
    assert read("Operator,Kim\nx,y\n1,2\n3,4\n", expected=["Y"]).names == ["x", "y"]


@pytest.mark.parametrize("text", ["x\n1,5\n2,5\n", "dose in mg\n1.5\n2.5\n", "1.5\n2.5\n"])
def test_one_column(read, text):
    assert numbers(read(text), [0]) == [[1.5, 2.5]]


def test_text_only(read):
    table = read("site,crew\nNew York,a\nSan Jose,b\n")
    assert (table.names, len(table)) == (["site", "crew"], 2)


def test_blank_and_repeated_names(read):
    assert read(",x,x\n1,2,3\n").names == ["column 1", "x", "x.1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows of data"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "line 3: 3 cells in a table of 2 columns"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 2: 4 cells in a table of 2 columns"),
        ("x z y\n1 2 3\n4 5\n6 7 8\n7 8 9\n", "line 3: 2 cells"),
        ('x,y\n1,2\n"3,4\n5,6\n', "line 3: .*quotation"),
        ("x,y\n1,é\n".encode("cp1252"), "save it as CSV in UTF-8"),
        (("1," * 1000 + "1\n") * 2, "limit of 1,000 columns .* memory"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_batch_arrives_while_the_pipe_is_still_open(monkeypatch):
    source, sink = os.pipe()
    with os.fdopen(source, "rb") as stdin, os.fdopen(sink, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=stdin))
        give_up = threading.Timer(20, writer.close)
        give_up.start()
        batches = read_batches("-", 5)
        for start, header in ((2, b"x,y\n"), (7, b"")):
            writer.write(header + b"1,2\n" * 5)
            assert next(batches).lines.tolist() == list(range(start, start + 5))
        assert not writer.closed
        give_up.cancel()
        batches.close()


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Runs")
    sheet["B2"] = "Spring runs"
    day = datetime.date(2024, 2, 1)
    for row in (["site", "x", "when"], ["a", 1.234, day], [None, 5.678, day]):
        sheet.append([None, *row])
    sheet.merge_cells("B4:B5")
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert table.names == ["site", "x", "when"]
    assert table.lines.tolist() == [4, 5]
    assert table.columns[0].tolist() == ["a", "a"]
    assert numbers(table, [1]) == [[1.234, 5.678]]
    assert table.columns[2][0] == "2024-02-01"


def test_a_damaged_workbook(tmp_path):
    (tmp_path / "t.xlsx").write_text(PLAIN)
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("file", "rows", "columns"),
    [
        ("uci/Concrete_Data.xls", 1030, 9),
        ("uci/airfoil_self_noise.dat", 1503, 6),
        ("uci/data_akbilgic.xlsx", 536, 10),
        ("uci/o-ring-erosion-only.data", 23, 5),
        ("uci/o-ring-erosion-or-blowby.data", 23, 5),
        ("uci/servo.data", 167, 5),
        ("uci/winequality-red.csv", 1599, 12),
        ("uci/yacht_hydrodynamics.data", 308, 7),
        ("bench/abalone.csv", 4177, 9),
    ],
)
def test_public_files_load_as_they_are(extra_data, file, rows, columns):
    table = read_table(extra_data / file)
    assert (len(prepare(table).y), len(table.names)) == (rows, columns)
