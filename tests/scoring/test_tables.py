import gzip
import io
import subprocess
import sys
import tracemalloc
import zipfile
from datetime import UTC, date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.tables import TableError, flag, is_blank, is_blank_field, limits, read, write_csv, write_xlsx

CLEAN = "Reference,Full Name,Postal-Code,income\n007,José Muñoz,02134,52000\n008,Ann Example,10001,\n"
RECORDS = [
    {"reference": "007", "full_name": "José Muñoz", "postal_code": "02134", "income": "52000"},
    {"reference": "008", "full_name": "Ann Example", "postal_code": "10001", "income": None},
]


def records(data, **options):
    rows = list(read(data.encode() if isinstance(data, str) else data, **options))
    assert [row.problem for row in rows if row.problem] == []
    return [row.cells for row in rows]


def column(values, kind, *, separator=";", **options):
    text = f"id{separator}x\n" + "".join(f'{n}{separator}"{value}"\n' for n, value in enumerate(values))
    table = read(text.encode(), **options)
    return [getattr(table, kind)("x", row.cells["x"]) for row in table]


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


SAVED_AS = {
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", ", ")},
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Declined applications for the month\n\n" + CLEAN,
    "export details": "Report,Declines,,\nRun by,Ann,,\n,,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n008", "\n,,,\n  \n008") + "\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "row numbers": "," + CLEAN.replace("\n007", "\n0,007").replace("\n008", "\n1,008"),
    "repeated header": CLEAN.replace("\n008", f"\n{CLEAN.splitlines()[0]}\n008"),
    "separate accents": CLEAN.replace("é ", "e\u0301\u00a0"),
}


@pytest.mark.parametrize("expect", [(), ("reference", "income")])
@pytest.mark.parametrize("data", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(data, expect):
    assert records(data, expect=expect) == RECORDS


def test_a_single_column_of_names_is_not_split_at_spaces():
    assert records("name\nAnn Example\nSam Sample\n") == [{"name": "Ann Example"}, {"name": "Sam Sample"}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("009,Example, Sam,10001,1", "more cells"),
        ("009,Example, Sam,10001,", "more cells"),
        ("009,Sam", "2 of the header's 4"),
        ('009,"Sam" Sample,10001,1', "quotation mark"),
    ],
)
def test_a_broken_row_is_marked_with_its_line_and_the_others_are_kept(line, cause):
    first, broken, last = read(CLEAN.replace("\n008", f"\n\n{line}\n008").encode())
    assert [first.cells, last.cells] == RECORDS
    assert broken.line == 4
    assert cause in broken.problem


def test_rows_swallowed_by_an_unclosed_quote_are_named():
    (row,) = read(CLEAN.replace("José", '"José').encode())
    assert "lines 2 to 3" in row.problem


def test_totals_and_units_are_not_taken_for_records():
    units, *_, totals = read((CLEAN.replace("\n007", "\n,,,(USD)\n007") + "Total,,,52000\n").encode())
    assert "units" in units.problem
    assert "totals" in totals.problem


def test_a_stray_byte_far_into_a_file_marks_only_its_row():
    rows = list(read(b"a,b\n" + ("é" * 500 + ",1\n").encode() * 4500 + b"Jos\xe9,2\n"))
    assert [(row.line, "UTF-8" in row.problem) for row in rows if row.problem] == [(4502, True)]
    assert rows[0].cells["a"] == "é" * 500


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[
            ("$1,200.50", 1200.5),
            ("35%", 35),
            ("12,5", 12.5),
            ("1.234,5 €", 1234.5),
            ("1\u202f234,5", 1234.5),
        ],
        *[("(9)", -9), ("9-", -9), ("\u22129", -9), ("-$5", -5), ("3.1E-01", 0.31), ("0,125", 0.125)],
        *[("1,250,000", 1250000), ("\uff11\uff12", 12), ("", None), ("NA", None), (".5", 0.5)],
    ],
)
def test_numbers_are_read_as_people_write_them(text, value):
    assert column([text], "number") == [value]


@pytest.mark.parametrize(
    "text", ["about 5", "#DIV/0!", "inf", "1e999", "1_000", "1,2,3", "10²", "--5", "(5", "5k"]
)
def test_junk_is_not_a_number(text):
    with pytest.raises(TableError, match="is not a number"):
        column([text], "number")


def test_a_decimal_may_have_any_number_of_places():
    assert column(["0.25" + "0" * 120], "number") == [0.25]


def test_the_whole_column_settles_thousands_marks():
    assert column(["1,200", *["7"] * 200, "3.5"], "number")[0] == 1200
    assert column(["1,200", "1.200", *["7"] * 200, "3,5"], "number")[:2] == [1.2, 1200]
    assert column(["1.200", "3,5"], "number", separator=",") == [1200, 3.5]
    assert column(["1,200"], "number", decimal_comma=True) == [1.2]
    assert column(["35.125", "$1,200"], "number", separator=",") == [35.125, 1200]


@pytest.mark.parametrize("values", [["1,200"], ["1.200"], ["1,200", "1,5", "1.5"]])
def test_a_number_that_nothing_settles_is_named(values):
    with pytest.raises(TableError, match=r"could be (1200 or 1\.2|1\.2 or 1200)"):
        column(values, "number")


@pytest.mark.parametrize(
    "text",
    [
        *["2026-01-31", "20260131", "2026/1/31", "1/31/2026", "1/31/26", "31.01.2026"],
        *["31 Jan 2026", "January 31st, 2026", "31-JAN-26", "31JAN2026"],
    ],
)
def test_dates_are_read_as_people_write_them(text):
    assert column([text], "date") == [date(2026, 1, 31)]


def test_a_time_keeps_its_clock_and_only_a_stated_zone():
    naive, noon, zoned = column(
        ["1/31/2026 12:05 AM", "Jan 31, 2026 12:05pm", "2026-01-31T09:30:00Z"], "date"
    )
    assert (naive.isoformat(), noon.isoformat()) == ("2026-01-31T00:05:00", "2026-01-31T12:05:00")
    assert zoned == datetime(2026, 1, 31, 9, 30, tzinfo=UTC)


def test_the_whole_column_settles_day_and_month():
    assert column(["01/02/2026", "13/02/2026"], "date")[0] == date(2026, 2, 1)
    assert column(["01/02/2026", "02/13/2026"], "date")[0] == date(2026, 1, 2)
    assert column(["01/02/2026"], "date", day_first=True) == [date(2026, 2, 1)]


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (["01/02/2026"], {}, "January or in February"),
        (["01/02/2026", "13/02/2026", "02/13/2026"], {}, "January or in February"),
        (["02/13/2026"], {"day_first": True}, "does not have the day first"),
        (["02/30/2026"], {}, "is not a date"),
        (["Jan 2026"], {}, "is not a date"),
        (["46053"], {}, "day number"),
    ],
)
def test_a_date_is_never_guessed(values, options, cause):
    with pytest.raises(TableError, match=cause):
        column(values, "date", **options)


def test_yes_and_no_have_many_spellings_and_nothing_else_is_either():
    assert [flag(value) for value in ("Y", "TRUE", 1, "no", False, 0.0, None)] == [
        *[True] * 3,
        *[False] * 3,
        None,
    ]
    with pytest.raises(TableError, match='"maybe"'):
        flag("maybe")


def test_a_frame_has_floats_for_quantities_and_text_for_the_rest():
    frame = read(b'ZIP,Income,Job\n02134,"$1,200",None\n10001,,\n').frame()
    assert frame["ZIP"].tolist() == ["02134", "10001"]
    assert frame["Income"].fillna(-1).tolist() == [1200.0, -1]
    assert frame["Job"].tolist() == ["None", None]


def test_a_frame_names_the_line_and_column_of_an_ambiguous_number():
    with pytest.raises(TableError, match="Line 3, column Debt"):
        read(b"id;Debt\n1;5\n2;1.200\n").frame()


@pytest.mark.parametrize(
    ("name", "separator"),
    [("hmeq.csv", ","), ("SouthGermanCredit.asc", " "), ("UCI_Credit_Card.csv.gz", ",")],
)
def test_public_data_reads_as_pandas_reads_it(data_folder, name, separator):
    ours = read(data_folder / name).frame()
    theirs = pd.read_csv(data_folder / name, sep=separator, float_precision="round_trip")
    pd.testing.assert_frame_equal(ours.fillna(-1), theirs.astype(ours.dtypes).fillna(-1), check_exact=True)


def test_json_lines_keep_nesting_and_mark_bad_lines():
    deep = '{"a":' * 30 + "1" + "}" * 30
    lines = ['{"Full Name": " Ann ", "inputs": {"Debt": [1, null]}}', "", '{"a": 1,}', '{"a": 1, "a": 2}']
    table = read("\n".join([*lines, deep, "[" * 100_000, '{"late": ""}']).encode())
    first, *broken, last = table
    assert first.cells == {"full_name": "Ann", "inputs": {"Debt": [1, None]}}
    assert last.cells == {"late": None}
    assert table.columns == ("Full Name", "inputs", "late")
    for row, cause in zip(broken, ["not valid JSON", "twice", "nested", "nested"], strict=True):
        assert cause in row.problem


def test_a_workbook_gives_its_table_with_true_row_numbers_dates_and_zip_codes():
    def zip_format(book):
        book["Data"]["C4"].number_format = "00000"

    rows = [[], ["", "Declines"], [None, "id", "zip", "day"], [None, 7, 2134, date(2026, 1, 2)]]
    (row,) = read(workbook(zip_format, Notes=[["Read me"]], Data=rows))
    assert (row.line, row.cells) == (4, {"id": 7, "zip": "02134", "day": date(2026, 1, 2)})


def formatted(cells):
    """A table whose column x holds each value under its Excel format."""

    def change(book):
        for line, (_, number_format) in enumerate(cells, start=2):
            book["Data"].cell(line, 3).number_format = number_format

    return read(workbook(change, Data=[[None, "id", "x"], *([None, "A", value] for value, _ in cells)]))


def test_zeros_are_padded_by_each_cells_own_format():
    shown = {
        (62701, "General"): 62701,
        (2134, "00000"): "02134",
        (21341234, r"00000\-0000"): "02134-1234",
        (21341235, '00000"-"0000'): "02134-1235",
        (2135, r"[<=99999]00000;00000\-0000"): "02135",
        (21351234, r"[<=99999]00000;00000\-0000"): "02135-1234",
        (12, "0.00"): 12,
    }
    assert [row.cells["x"] for row in formatted(list(shown) * 20)] == list(shown.values()) * 20


def test_a_rate_is_the_percentage_that_excel_shows_and_any_other_number_is_as_stored():
    cells = [(0.1299, "0.00%"), (1, "0%"), (0.07, "0.0%"), (12.99, '0.00"%"'), (0.9, r"0.0\%"), ("9%", "0%")]
    table = formatted(cells)
    assert [table.percent("x", row.cells["x"]) for row in table] == [12.99, 100, 7, 12.99, 0.9, 9]
    assert [table.number("x", row.cells["x"]) for row in table][:2] == [0.1299, 1]


def ods(*cells, declared=True):
    """A column headed x, as the second column of the second sheet."""
    rows = "".join(
        f"<table:table-row><table:table-cell/><table:table-cell {cell}/></table:table-row>"
        for cell in ['office:value-type="string" office:string-value="x"', *cells]
    )
    spaces = (f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table"))
    empty = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    sheets = f'<table:table table:name="Empty">{empty}</table:table>'
    sheets += f'<table:table table:name="Data">{empty}{rows}</table:table>'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:body {' '.join(spaces) * declared}>{sheets}</office:body>")
    return file.getvalue()


RATES = [
    'office:value-type="percentage" office:value="0.1299"',
    'office:value-type="percentage" office:value="1.2"',
    'office:value-type="float" office:value="1.2"',
]


@pytest.mark.parametrize("data", [ods(*RATES), Path(__file__).with_name("rates.xls")], ids=["ods", "xls"])
def test_a_rate_is_what_the_sheet_shows_in_other_kinds_of_workbook(data):
    table = read(data)
    assert [table.percent("x", row.cells["x"]) for row in table] == [12.99, 120, 1.2]


def test_an_ods_formula_with_no_value_is_not_a_blank():
    table = read(ods('table:formula="of:=1+1"', RATES[0]))
    with pytest.raises(TableError, match="no saved value"):
        table.text(next(iter(table)).cells["x"])


def test_a_rate_that_may_be_a_percentage_is_refused_where_formats_cannot_be_read():
    (row,) = table = read(ods(RATES[1], declared=False))
    with pytest.raises(TableError, match=r"1\.2% or 120%"):
        table.percent("x", row.cells["x"])


@pytest.mark.parametrize(
    ("saved", "text"),
    [
        ("><f>A1</f><v/>", None),  # openpyxl
        ("><f>A1</f><v>0</v>", None),  # XlsxWriter
        (' t="str"><f>A1</f><v>es</v>', "es"),
        (' t="str"><f>A1</f><v></v>', ""),
        ('><f>"02134"</f><v/>', "02134"),
    ],
)
def test_a_formula_is_its_saved_value_and_with_none_is_not_a_blank(saved, text):
    plain = zipfile.ZipFile(io.BytesIO(workbook(Data=[["id", "x"], ["A", 5]])))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in plain.namelist():
            archive.writestr(name, plain.read(name).replace(b' t="n"><v>5</v>', saved.encode()))
    (row,) = table = read(file.getvalue())
    if text is None:
        with pytest.raises(TableError, match="formula has no saved value"):
            table.text(row.cells["x"])
    else:
        assert table.text(row.cells["x"]) == text


def test_a_formula_that_keeps_a_zero_in_csv_is_its_text():
    assert records('a,b,c\n="02134","=""007""",=""\n') == [{"a": "02134", "b": "007", "c": None}]


def test_only_a_records_own_fields_take_every_spelling_of_a_blank():
    assert [is_blank(cell) for cell in (None, "", "NA", "null", "None", "-", 0)] == [True] * 4 + [False] * 3
    assert not is_blank("NA", known=["EU", "NA"])
    assert all(map(is_blank_field, ["NULL", "n/a", "None", "\\N", "<NA>", "-"]))
    names = ["Null", "Na", "Jennifer Null", "NULL", "NA"]
    assert [is_blank_field(name, is_name=True) for name in names] == [False] * 3 + [True] * 2


@pytest.mark.parametrize(
    ("saved_as", "named"),
    [("utf-8", "UTF-8"), ("utf-8-sig", "UTF-8"), ("utf-16", "UTF-16"), ("cp1252", "Windows-1252")],
)
@pytest.mark.parametrize("name", ["José", "O\u2019Brien", "Zoë"])
def test_one_accent_far_into_a_file_is_enough_to_name_its_encoding(saved_as, named, name):
    table = read(("id,name\n" + "1,Ann Example\n" * 2000 + f"2,{name}\n").encode(saved_as))
    assert (table.encoding, list(table)[-1].cells["name"]) == (named, name)


@pytest.mark.parametrize(("first", "second"), [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_line_in_another_encoding_is_refused_and_garbles_no_other(first, second):
    *good, bad = read(b"id,name\n" + "1,José\n".encode(first) * 500 + "2,José\n".encode(second))
    assert {(row.cells["name"], row.problem) for row in good} == {("José", "")}
    assert (bad.line, "encoding" in bad.problem) == (502, True)


def test_two_possible_sheets_are_named_unless_the_expected_columns_choose():
    data = workbook(May=[["a", "b"], [1, 2]], June=[["c", "d"], [3, 4]])
    assert records(data, expect=["c"]) == [{"c": 3, "d": 4}]
    with pytest.raises(TableError, match='"May" and "June"'):
        read(data)


def zip_bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 20 * limits.MB)
        archive.infolist()[0].file_size = 10
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"Postal Code,postal_code\n1,2\n", "same name"),
        (lambda: b'[{"a": 1}]', "one JSON list"),
        (lambda: bytes(range(256)) * 4, "not a table"),
        (lambda: gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (lambda: workbook(Data=[["a"]])[:900], "damaged"),
        (lambda: gzip.compress(b"\n" * 20 * limits.MB), "unpacks to more than"),
        (zip_bomb, "unpacks to more than"),
        (lambda: workbook(lambda book: book["Data"].cell(900_000, 100, 1), Data=[["a"]]), "spans more than"),
        (lambda: b"a,b\n" + b"x" * 2 * limits.MB, "Line 2 is longer"),
        (lambda: b"a," * 6000, "more than 5,000 columns"),
    ],
)
def test_a_file_that_cannot_be_a_table_is_refused_with_the_cause(make, cause):
    with pytest.raises(TableError, match=cause):
        read(make())


def test_rows_stream_in_flat_memory(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("a,b\n" + f"1,{'x' * 500}\n" * 10_000)
    table = read(path)
    tracemalloc.start()
    count = sum(1 for _ in table)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 10_000
    assert peak < path.stat().st_size / 10


def test_formulas_are_written_as_text():
    cells = ["=cmd|'/C calc'!A0", "+1+1", "-2+3", "@SUM(A1)", -9, "-9"]
    assert list(write_csv([cells])) == ["'=cmd|'/C calc'!A0,'+1+1,'-2+3,'@SUM(A1),-9,-9\r\n"]
    file = io.BytesIO()
    write_xlsx([cells], file)
    assert [cell.data_type for cell in openpyxl.load_workbook(file).active[1]] == [*"ssssns"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text("=+-@'\",;|\t\n 01añ\\", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4)
)
def test_what_was_written_is_read_back(texts):
    rows = [["code", "text"], *([f"R{n}", text] for n, text in enumerate(texts))]
    file = io.BytesIO()
    write_xlsx(rows, file)
    for data in ("".join(write_csv(rows)), file.getvalue()):
        assert [record["text"] for record in records(data)] == texts


def test_importing_the_reader_loads_nothing_heavy():
    check = "import sys, scoring.tables; sys.exit(bool({'pandas', 'numpy', 'openpyxl'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
