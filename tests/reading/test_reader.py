import datetime
import io
import os
import shutil
import sys
import threading
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest

from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import prepare
from tprd_cli.errors import InputError
from tprd_cli.reading.dates import read_dates
from tprd_cli.reading.layout import Hints
from tprd_cli.reading.numbers import read_numbers
from tprd_cli.reading.reader import read_batches, read_table

PLAIN = "site,x,y\na,1.5,10\nb,-2.25,2000\na,3,30\n"
NUMBERS = [[1.5, -2.25, 3], [10, 2000, 30]]


@pytest.fixture
def read(tmp_path):
    def run(text, **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "t.csv", Hints(**options))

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


@pytest.mark.parametrize(
    "labels", [["part", "total", "total"], ["total", "part", "total"], ["a", "a", "Max"]]
)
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
    "header", ["id,400,410,y", "x,2023,2024,2025", "400,410,420,430", "900,898,896,894", "0,1,2,3"]
)
def test_some_names_may_be_numbers(read, header):
    assert read(header + "\n1,2.5,3,4\n5,6.5,7,8\n").names == header.split(",")


def test_units_stay_with_their_names(read):
    assert read("Temp (C) Yield [g]\n1 2\n3 4\n").names == ["Temp (C)", "Yield [g]"]


def test_a_long_file_is_refused_from_its_line_count(read, monkeypatch):
    monkeypatch.setattr("tprd_cli.reading.table.MAX_CELLS", 110_000)
    with pytest.raises(InputError, match="150,000 rows of 2 columns would need"):
        read("x,y\n" + "1,2\n" * 150_000)


def test_a_mistyped_first_row_is_not_taken_for_a_header_or_units(read):
    table = read("site,y\na,oops\nb,2\na,3\nb,4\n")
    with pytest.raises(InputError, match='line 2, column "y": "oops"'):
        read_numbers(table, 1)


def test_expected_names_pick_the_header(read):
    assert read("Operator,Kim\nx,y\n1,2\n3,4\n", names=["Y"]).names == ["x", "y"]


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
        ("x,y\n1,é\n".encode("cp1252"), "--encoding cp1252"),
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
        batches = read_batches("-", 100)
        for start, header in ((2, b"x,y\n"), (102, b"")):
            writer.write(header + b"1,2\n" * 100)
            assert next(batches).lines.tolist() == list(range(start, start + 100))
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
    assert table.columns[2][0] == day


def test_a_damaged_workbook(tmp_path):
    (tmp_path / "t.xlsx").write_text(PLAIN)
    with pytest.raises(InputError, match=r"cannot be read as a workbook.*rename it"):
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
    assert (len(prepare(table, Roles()).y), len(table.names)) == (rows, columns)


@pytest.mark.parametrize(
    ("file", "target", "inputs", "rows", "first"),
    [
        ("Misra1a.dat", "y", ["x"], 14, [77.6, 10.07]),
        ("Hahn1.dat", "y", ["x"], 236, [24.41, 0.591]),
        ("METHYL.CSV", None, [], 601, [200, -0.003]),
        ("OGLE-LMC-CEP-0227.dat", "2", ["1"], 367, [2166.83748, 14.353]),
        ("co2_mm_mlo.txt", "4", ["3"], 719, [1958.208, 315.71]),
        ("meuse.txt", "zinc", ["x", "y"], 155, [181072, 333611, 1022]),
    ],
)
def test_files_of_instruments_and_archives(extra_data, file, target, inputs, rows, first):
    roles = Roles(target, inputs=inputs)
    for hints in (Hints(), roles.hints):
        training = prepare(read_table(extra_data / "real" / file, hints), roles)
        assert (len(training.y), [*training.X[0], training.y[0]]) == (rows, first)


@pytest.mark.parametrize(
    ("file", "names", "first", "rows"),
    [
        ("summary-rows.csv", "id x y", 2, 40),
        ("subtotals.csv", "g x y", 2, 40),
        ("wavelength-header.csv", "sample 400.5 401.0 401.5 402.0 402.5", 2, 40),
        ("prose-above.dat", "y x", 8, 8),
        ("settings-above.csv", "nm Abs", 8, 21),
        ("plain.ods", "g k t y", 2, 30),
    ],
)
def test_the_table_is_found(cases, heard, file, names, first, rows):
    table = read_table(cases / file)
    assert (table.names, table.lines[0], len(table)) == (names.split(), first, rows)
    assert len(heard) == (file != "plain.ods")


@pytest.mark.parametrize("file", ["plain.xls", "chart-sheet.xlsb", "t.xlsx", "t.xlsm"])
def test_every_kind_of_workbook(cases, tmp_path, file):
    pd.read_csv(io.StringIO(PLAIN)).to_excel(tmp_path / "t.xlsx", index=False)
    shutil.copy(tmp_path / "t.xlsx", tmp_path / "t.xlsm")
    table = read_table((tmp_path if file.startswith("t.") else cases) / file)
    assert (table.names, numbers(table)) == (["site", "x", "y"], NUMBERS)


def test_hours_go_on_past_midnight(cases):
    hours = 24 * read_dates(read_table(cases / "past-midnight.xlsx"), 0)
    assert hours == pytest.approx(range(22, 52))


def test_a_workbook_s_numbers_owe_nothing_to_its_text(tmp_path):
    pd.DataFrame({"x": [1.234, "0,5"], "y": 1}).to_excel(tmp_path / "t.xlsx", index=False)
    assert numbers(read_table(tmp_path / "t.xlsx"), [0]) == [[1.234, 0.5]]


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("# Spring runs\n# x|y\n1|2\n3|4\n", "x y"),
        ("# x|y\n# (s)|(m)\n1|2\n3|4\n", "x y"),
        ("# x|y\n1|2\n3|4\n# the end\n", "x y"),
        ("x|y\n#9|9\n1|2\n# 9|9\n3|4\n", "x y"),
        ("# 9|9\n1|2\n3|4\n", ""),
        ("# remark\n" * 500 + "x|y\n1|2\n3|4\n", "x y"),
        ("Mode|Fast\nLamp|On\nCell|Quartz\nx|y\n1|2\n3|4\n", "x y"),
        ("Mode|Fast\n\nx|y\nseconds|metres\n1|2\n3|4\n", "x y"),
    ],
    ids=range(8),
)
def test_comments_and_settings_are_no_data(read, text, names, separator):
    table = read(text.replace("|", separator))
    assert table.names == (names.split() or ["column 1", "column 2"])
    assert numbers(table, [0, 1]) == [[1, 3], [2, 4]]


@pytest.mark.parametrize("labels", [["#1", "#2", "#3"], ["# 1", "# 2", "# 3"], ["a", "#N/A", "b"]])
def test_a_label_may_start_with_a_hash(read, labels):
    table = read("id,y\n" + "".join(f"{label},1\n" for label in labels))
    assert table.columns[0].tolist() == labels


@pytest.mark.parametrize(
    "text", ["Title\nid,y\n1,5\n2,7\n", "Runs\nid y\n1 5\n2 7\n", ",Output\nid,y\n1,5\n2,7\n"]
)
def test_a_title_is_no_header_over_row_names(read, text):
    assert read(text).names == ["id", "y"]


def test_a_label_given_as_a_name_does_not_move_the_header(read):
    assert read(PLAIN, names=["b"]).names == ["site", "x", "y"]


def test_a_category_may_have_few_labels_with_a_hash(read):
    text = "colour,y\n" + "red,1\n" * 9 + "#ff0000,2\n"
    assert (len(read(text)), len(read(text, categories=["colour"]))) == (9, 10)


def test_totals_are_told_from_labels_by_their_sums(read):
    text = "kind,y\na,1\na,2\na Total,3\nb,4\nb,5\nSubtotal,9\nTotal P,7\nAverage,6\nb,1\n"
    assert read(text).lines.tolist() == [2, 3, 5, 6, 8, 9, 10]


def test_a_group_of_one_row_has_a_total_too(read):
    text = "kind,x,y\na,1,2\na Total,1,2\nb,4,1\nb,5,2\nb Total,9,3\nP,1,2\nP Total,1,7\nc,1,1\n"
    assert read(text).lines.tolist() == [2, 4, 5, 7, 8, 9]


def test_the_header_line_overrules_the_guess(read):
    text = "from,to\n400,700\n\nnm,abs\n1,2\n3,4\n5,6\n"
    with pytest.raises(InputError, match=r"line 4.*--header-line"):
        numbers(read(text), [0])
    for hints in ({"header_line": 4}, {"names": ["abs"]}):
        assert read(text, **hints).lines.tolist() == [5, 6, 7]
    assert len(read("100,200,300\n1,5,2\n", header_line=0)) == 2
    assert read("3,17,4\n1,5,2\n", header_line=1).names == ["3", "17", "4"]
    with pytest.raises(InputError, match="no names on line 3"):
        read(text, header_line=3)


def test_a_great_many_titles_need_the_header_line(read):
    text = "A title\n" * 20_000 + PLAIN
    with pytest.raises(InputError, match="--header-line"):
        read(text)
    assert numbers(read(text, header_line=20_001)) == NUMBERS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_named_encoding(read, encoding):
    assert read("°C,y\n1,2\n".encode(encoding), encoding=encoding).names == ["°C", "y"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Sample,Steel\nx,y\n", "x y"),
        ("Sample,Steel\nStrain(%),y\n", "Strain(%) y"),
        ("Sample,Steel\nx,y\nmm,kg\n", "x y"),
        ("x,y\nC,bar\n", "x y"),
        ("x,y\nNTU,NTU\n", "x y"),
        ("RECORD,y\nRN,lux\n", "RECORD y"),
        ("Tensile test\nStrain Stress\n", "Strain Stress"),
        ("# Spring runs\n# t V\n", "t V"),
        ("#x y\n", "x y"),
        ("% Model: a.mph\n% x y\n", "x y"),
    ],
)
def test_the_nearest_names_are_the_header_unless_they_are_units(read, text, names):
    table = read(text + "1,2\n3,4\n5,7\n".replace(",", "," if "," in text else " "))
    assert (table.names, len(table)) == (names.split(), 3)


def test_a_name_with_a_hash_can_be_asked_for(read):
    assert read("#runs,y\n1,2\n3,4\n", names=["#runs"]).names == ["#runs", "y"]


@pytest.mark.parametrize("every_row", [False, True])
@pytest.mark.parametrize("first", ["z,<0.1,<0.1", "z,<0.1,>9", "a,BDL,BDL", "a,BDL,ND"])
def test_a_first_row_of_limits_or_marks_is_data(read, first, every_row):
    table = read(PLAIN.replace("y\n", f"y\n{first}\n"), every_row=every_row)
    assert (table.names, len(table)) == (["site", "x", "y"], 4)


RUNS = "id,x,y\na,1.5,10\nb,2,30\na,3,20\nc,2.5,25\n"


@pytest.mark.parametrize("categories", [[], ["id"]])
@pytest.mark.parametrize(
    "labels",
    [
        "Mean",
        "Mean ",
        "Mean|SD|N",
        "n|Mean|Std. Dev.",
        "Minimum|Maximum",
        "Mean|SD|Bias",
        "Mean|Bias|SD",
        "count|mean|std|min|25%|50%|75%|max",
    ],
)
def test_a_footer_is_skipped_whole(read, heard, labels, categories):
    footer = "".join(f"{label},2,21\n" for label in labels.split("|"))
    for ending in ("", "\nSource: lab book\n"):
        assert len(read(RUNS + footer + ending, categories=categories)) == 4
    assert "a summary of other rows" in heard[0]


@pytest.mark.parametrize(
    ("labels", "categories", "rows"),
    [
        ("SD", [], 5),
        ("Average", ["id"], 5),
        ("Mean|Bias", [], 6),
        ("Mean|SD|a", [], 7),
        ("SD|TN|TX|UT|Total", [], 8),
    ],
)
def test_doubtful_closing_rows_are_kept_or_noted(read, heard, labels, categories, rows):
    closing = "".join(f"{label},2,21\n" for label in labels.split("|"))
    assert (len(read(RUNS + closing, categories=categories)), len(heard)) == (rows, 1)


def test_levels_may_be_named_like_summaries(read):
    assert len(read("fan,y\nMin,1\nLow,2\nAverage,4\nHigh,5\nMax,7\n")) == 5


@pytest.mark.parametrize("total", ["Summe,9,85", ",9,85", ",,85", "All,9,85", "\nΣ,9.001,85"])
def test_a_last_row_that_adds_up_is_a_total_whatever_its_label(read, heard, tmp_path, total):
    assert (len(read(f"{RUNS}{total}\n")), len(heard)) == (4, 1)
    assert sum(map(len, read_batches(tmp_path / "t.csv", 5))) == 4


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,2\n2,4\n3,6\n",
        "x,y\n" + "0,0\n" * 5,
        "x,y\n" + "".join(f"{2**k},{3 * 2**k}\n" for k in range(12)),
        RUNS + "a,9,85\n",
        "kind,flag,y\na,0,4\nb,1,5\nTotal P,1,7\na,0,3\n",
        RUNS + "d,9,80\n",
    ],
)
def test_a_last_row_may_add_up_by_chance(read, text):
    assert len(read(text)) == text.count("\n") - 1


def test_a_remark_below_numbers_is_skipped(read, heard):
    assert len(read("x,y\n1,2\n3,4\n5,7\n\nSource: lab book\n")) == 3
    assert "line 6" in heard[0]


def test_a_space_in_every_row_is_no_separator_where_commas_fit(read):
    table = read("when,site,y\n" + "".join(f"{1990 + k} x,a,{k}\n" for k in range(50)))
    assert table.names == ["when", "site", "y"]
