from dataclasses import asdict

from notices.studies import reports
from scoring.report import Chart, Report, Section, Series
from tests.helpers.lender import pdf_text
from tests.helpers.pages import parse


def report(kind, *values, threshold=None):
    chart = Chart(
        kind, "Month", "Bad rate", ["<Jan>", "Feb", "Mar"], [Series("<b>A", list(values))], "share", threshold
    )
    return asdict(Report([Section("<i>Rates", "<u>Up", False, ["<s>Month"], [["<img src=x>"]], chart)]))


def drawn(stored):
    return parse(reports.to_html(stored))


def numbers(tree, path):
    return [float(number.removesuffix("%")) for number in tree.xpath(path)]


def test_a_reports_text_stays_text_on_the_page_and_in_the_pdf():
    stored = report("bar", 0.1, 0.2, 0.3)
    assert not drawn(stored).xpath("//i | //u | //s | //b | //jan | //img")
    words = pdf_text(reports.to_pdf(stored, title="<h1>Study", facts={"Of": "<p>loans"}))
    for text in ("<h1>Study", "<p>loans", "<i>Rates", "<img src=x>", "<Jan>", "Needs review"):
        assert text in words


def test_a_table_too_wide_for_the_page_goes_on_below_with_its_first_column():
    months = [f"M{number}" for number in range(30)]
    stored = asdict(Report([Section("Drift", "By month.", None, ["Input", *months], [["income", *months]])]))
    words = pdf_text(reports.to_pdf(stored, title="Study", facts={})).split()
    assert (words.count("income"), [words.count(month) for month in months]) == (3, [2] * 30)


def test_bars_are_in_proportion_and_a_negative_one_ends_where_the_others_start():
    chart = drawn(report("bar", -0.1, None, 0.3))
    (left, right), (short, long) = numbers(chart, "//rect/@x"), numbers(chart, "//rect[@x]/@width")
    assert (long, left + short) == (3 * short, right)


def test_a_line_breaks_at_a_gap_and_its_threshold_is_on_the_same_scale():
    chart = drawn(report("line", 0.25, None, 0.1, threshold=0.25))
    assert not chart.xpath("//line[@class='join']")
    [threshold] = numbers(chart, "//line[@class='threshold']/@y2")
    assert threshold == numbers(chart, "//circle/@cy")[0]


def test_a_chart_with_no_values_is_left_out():
    assert not drawn(report("line", None, None, None)).xpath("//figure")


def test_reasons_are_shown_by_name_and_an_input_of_the_same_spelling_is_not():
    def section(column, chart):
        return Section("Title", "", None, [column, "Rate"], [["debt", "5%"]], chart)

    bars = Chart("bar", "Reason", "Rate", ["debt"], [Series("debt", [0.05])])
    lines = Chart("line", "Month", "Rate", ["2026-01"], [Series("debt", [0.05])])
    report = asdict(Report([section("Reason", bars), section("Reason", lines), section("Input", lines)]))
    by_group, by_month, inputs = reports.with_reason_names(report, {"debt": "Amount owed"})["sections"]
    assert (by_group["rows"], by_group["chart"]["labels"]) == ([["Amount owed", "5%"]], ["Amount owed"])
    assert by_month["chart"]["series"][0]["name"] == "Amount owed"
    assert inputs == report["sections"][2]
