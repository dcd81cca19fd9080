"""The geometry of the charts, which are drawn on the server as SVG beside their figures."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

Values = Mapping[str, float] | Iterable[tuple[str, float]]
Series = Mapping[str, Sequence[float | None]]

TICKS = 4


def bars(values: Values, spec: str) -> dict[str, Any]:
    """Horizontal bars in per cent of the width. A negative value runs left from zero."""
    pairs = list(values.items() if isinstance(values, Mapping) else values)
    low, high = min([0, *(v for _, v in pairs)]), max([0, *(v for _, v in pairs)])
    scale = 100 / ((high - low) or 1)
    rows = [
        {
            "label": label,
            "text": format(value, spec),
            "x": (min(value, 0) - low) * scale,
            "width": abs(value) * scale,
            "negative": value < 0,
        }
        for label, value in pairs
    ]
    return {"rows": rows, "zero": -low * scale if low else None}


def lines(labels: list[Any], series: Series, spec: str) -> dict[str, Any]:
    """Points in per cent of the plot, joined except across a None."""
    known = [value for values in series.values() for value in values if value is not None]
    if not known:
        return {}
    step = _round_step((max(0, *known) - min(0, *known)) / TICKS, whole=all(v == int(v) for v in known))
    first = math.floor(min(0, *known) / step)
    last = max(math.ceil(max(0, *known) / step), first + 1)

    def x(index: int) -> float:
        return 100 * (index + 0.5) / len(labels)

    def y(value: float) -> float:
        return 100 * (last - value / step) / (last - first)

    drawn = []
    for name, values in series.items():
        points = [None if value is None else (x(i), y(value)) for i, value in enumerate(values)]
        joins = [(*a, *b) for a, b in pairwise(points) if a and b]
        drawn.append({"name": name, "points": filter(None, points), "joins": joins})
    every = math.ceil(len(labels) / TICKS)
    return {
        "series": drawn,
        "levels": [(y(n * step), format(n * step, spec)) for n in range(first, last + 1)],
        "marks": [(x(i), labels[i]) for i in range(every // 2, len(labels), every)],
        "rows": [
            (label, ["—" if values[i] is None else format(values[i], spec) for values in series.values()])
            for i, label in enumerate(labels)
        ],
    }


def _round_step(rough: float, *, whole: bool) -> float:
    if rough <= (1 if whole else 0):
        return 1
    unit = 10.0 ** math.floor(math.log10(rough))
    return next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough)
