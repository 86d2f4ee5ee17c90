"""Two kinds of plot, as inline SVG: points with their intervals, and lines."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape

from batch.evaluation.scores import Estimate

WIDTH, RIGHT, ROW = 480, 52, 24
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Safe for colour blindness.


def interval_plot(title: str, estimates: Mapping[str, Estimate], sign: str = "") -> str:
    left, bottom = 20 + 7 * max(map(len, estimates)), ROW * len(estimates) + 8
    ticks = _ticks(end for each in estimates.values() for end in (each.low, each.high))
    x = _scale(ticks[0], ticks[-1], left, WIDTH - RIGHT)
    parts = []
    for tick in ticks:
        parts += [
            _line(x(tick), 0, x(tick), bottom, "grid" if tick else "axis"),
            _text(x(tick), bottom + 14, f"{tick:g}"),
        ]
    for row, (name, each) in enumerate(estimates.items()):
        y = ROW * row + 16
        parts += [
            _text(left - 10, y + 4, name, "end"),
            _line(x(each.low), y, x(each.high), y, "interval"),
            f'<circle cx="{x(each.value):.1f}" cy="{y}" r="4"/>',
            _text(WIDTH - 2, y + 4, f"{each.value:{sign}.3f}", "end"),
        ]
    return _figure(title, bottom + 22, parts)


def line_plot(title: str, labels: Sequence[str], lines: Mapping[str, Sequence[float]]) -> str:
    """A line has a value for each label. Those for which there is no colour left are only named."""
    drawn = list(zip(lines.items(), COLOURS, strict=False))
    left, bottom = 44, 230
    ticks = _ticks(value for (_, values), _ in drawn for value in values)
    x, y = _scale(0, max(len(labels) - 1, 1), left, WIDTH - RIGHT), _scale(ticks[0], ticks[-1], bottom, 10)
    parts = []
    for tick in ticks:
        parts += [
            _line(left, y(tick), WIDTH - RIGHT, y(tick), "grid"),
            _text(left - 8, y(tick) + 4, f"{tick:g}", "end"),
        ]
    stride = math.ceil(len(labels) * (max(map(len, labels)) + 2) / 56)
    parts += [_text(x(place), bottom + 18, labels[place]) for place in range(0, len(labels), stride)]
    for (_, values), colour in drawn:
        points = " ".join(f"{x(place):.1f},{y(value):.1f}" for place, value in enumerate(values))
        parts.append(f'<polyline points="{points}" stroke="{colour}"/>')
    legend = " ".join(
        f'<span><b style="color:{colour}">━</b> {escape(name)}</span>' for (name, _), colour in drawn
    )
    if left_out := list(lines)[len(drawn) :]:
        legend += f"<p>Only in the tables: {escape(', '.join(left_out))}.</p>"
    return _figure(title, bottom + 26, parts, legend)


def _ticks(values: Iterable[float]) -> list[float]:
    """Round numbers that span the values and zero."""
    spanned = [0.0, *values]
    rough = (max(spanned) - min(spanned) or 1) / 6
    step = next(
        step for size in (1, 2, 5, 10) if (step := size * 10.0 ** math.floor(math.log10(rough))) >= rough
    )
    first, last = math.floor(min(spanned) / step), math.ceil(max(spanned) / step)
    return [round(number * step, 10) for number in range(first, max(last, first + 1) + 1)]


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (value - low) / (high - low) * (end - start)


def _line(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    return f'<line class="{kind}" x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _figure(title: str, height: int, parts: list[str], legend: str = "") -> str:
    svg = (
        f'<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{escape(title)}">{"".join(parts)}</svg>'
    )
    return f'<figure><figcaption>{escape(title)}</figcaption>{svg}<div class="legend">{legend}</div></figure>'
