"""Draws results as an SVG bar chart: a panel for each workload, on its own scale."""

import math
from collections.abc import Callable, Iterator

from .measure import Result
from .workloads import OURS

BARS = [
    (OURS, "ncdc_fdw", "#1f6feb"),
    ("clickhouse", "ClickHouse", "#8c959f"),
    ("duckdb", "DuckDB", "#8c959f"),
    ("floor", "reading alone", "#d0d7de"),
]
COLUMNS = 2
MARGIN = 20
LABEL_WIDTH = 90
BAR_WIDTH = 220
PANEL_WIDTH = 390
ROW_HEIGHT = 19
PANEL_HEIGHT = (len(BARS) + 2) * ROW_HEIGHT


def panel(result: Result, duration: Callable[[float], str]) -> Iterator[str]:
    bars = [(result.seconds[key], label, colour) for key, label, colour in BARS]
    longest = max(bar[0] for bar in bars)
    yield f'<text y="13" font-weight="bold">{result.workload.name.partition("/")[2]}</text>'
    for row, (seconds, label, colour) in enumerate(bars, 1):
        top, width = row * ROW_HEIGHT + 2, BAR_WIDTH * seconds / longest
        yield (
            f'<text y="{top + 11}">{label}</text>'
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{width:.1f}" height="14" fill="{colour}"/>'
            f'<text x="{LABEL_WIDTH + width + 6:.1f}" y="{top + 11}">{duration(seconds)}</text>'
        )


def draw(results: list[Result], duration: Callable[[float], str]) -> str:
    width = COLUMNS * PANEL_WIDTH + MARGIN
    height = math.ceil(len(results) / COLUMNS) * PANEL_HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12" fill="#1f2328">',
        "<title>Time for each workload; shorter is better</title>",
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for number, result in enumerate(results):
        row, column = divmod(number, COLUMNS)
        corner = f"{MARGIN + column * PANEL_WIDTH} {MARGIN + row * PANEL_HEIGHT}"
        lines += [f'<g transform="translate({corner})">', *panel(result, duration), "</g>"]
    return "\n".join([*lines, "</svg>\n"])
