"""Turns a study's DataFrames into the sections and charts of a report."""

from collections.abc import Mapping
from typing import Any, Literal

import pandas as pd

from scoring.report import Chart, Section, Series

COUNT, SHARE, DECIMAL, TEXT = "{:,.0f}", "{:.1%}", "{:.3f}", "{}"
NO_FIGURE = "n/a"


def cell(value: Any, style: str) -> str:
    return NO_FIGURE if pd.isna(value) else style.format(value)


def section(
    title: str,
    summary: str,
    table: pd.DataFrame,
    columns: Mapping[Any, tuple[str, str]],
    *,
    chart: Chart | None = None,
    passed: bool | None = None,
) -> Section:
    """`columns` gives the heading and the format of each of the table's columns that is shown."""
    styles = [style for _, style in columns.values()]
    rows = [list(map(cell, row, styles)) for row in table[list(columns)].itertuples(index=False)]
    return Section(title, summary, passed, [heading for heading, _ in columns.values()], rows, chart)


def chart(
    kind: Literal["line", "bar"],
    table: pd.DataFrame,
    x_title: str,
    y_title: str,
    *,
    unit: Literal["share", "number"] = "share",
    threshold: float | None = None,
) -> Chart | None:
    """A series for each of the table's columns, along its index. None where there is nothing to draw."""
    series = [
        Series(str(name), [None if pd.isna(value) else round(float(value), 6) for value in values])
        for name, values in table.items()
        if values.notna().any()
    ]
    labels = [str(label) for label in table.index]
    return Chart(kind, x_title, y_title, labels, series, unit, threshold) if series else None
