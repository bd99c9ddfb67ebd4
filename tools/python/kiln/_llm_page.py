"""The page of a language model's sweep: latency against throughput."""

import math
from collections.abc import Sequence
from html import escape

from kiln._sweep import Row, Table

_COLORS = ("#3567c4", "#e08a1e", "#8a54b8", "#2a9d8f", "#c43d3d", "#6b7482")
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 700, 20, 400


def _ticks(values: Sequence[float]) -> list[float]:
    """From 0 to past the largest, in round steps."""
    largest = max(values, default=1)
    unit = 10.0 ** math.floor(math.log10(largest / 5))
    step = next(unit * n for n in (1, 2, 5, 10) if largest <= 6 * unit * n)
    return [i * step for i in range(math.floor(largest / step) + 2)]


def _text(x: float, y: float, words: str, style: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def _plot(rows: Sequence[Row]) -> str:
    across = _ticks([row["tokens_per_second"] for row in rows])
    up = _ticks([row["decode_us"] / 1000 for row in rows])

    def place(rate: float, milliseconds: float) -> tuple[float, float]:
        return _LEFT + rate / across[-1] * (_RIGHT - _LEFT), _BOTTOM - milliseconds / up[-1] * (
            _BOTTOM - _TOP
        )

    parts = [
        _text((_LEFT + _RIGHT) / 2, _BOTTOM + 42, "Tokens a second, of all sequences"),
        _text(
            -(_TOP + _BOTTOM) / 2,
            16,
            "Milliseconds for each token",
            'text-anchor="middle" transform="rotate(-90)"',
        ),
    ]
    for tick in across:
        x = place(tick, 0)[0]
        parts += [
            f'<path d="M{x:.1f} {_TOP}V{_BOTTOM}" stroke="#ddd"/>',
            _text(x, _BOTTOM + 18, f"{tick:g}"),
        ]
    for tick in up:
        y = place(0, tick)[1]
        parts += [
            f'<path d="M{_LEFT} {y:.1f}H{_RIGHT}" stroke="#ddd"/>',
            _text(_LEFT - 6, y + 4, f"{tick:g}", 'text-anchor="end"'),
        ]
    lines: dict[str, list[Row]] = {}
    for row in sorted(rows, key=lambda row: row["batch"]):
        name = "{chips} x {target}, weights {weights}, prompt {prompt_tokens}".format_map(row)
        lines.setdefault(name, []).append(row)
    for index, (name, line) in enumerate(lines.items()):
        color = _COLORS[index % len(_COLORS)]
        dash = "none" if index < len(_COLORS) else f"{index // len(_COLORS) * 3} 3"
        points = [place(row["tokens_per_second"], row["decode_us"] / 1000) for row in line]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        parts.append(
            f'<polyline points="{path}" fill="none" stroke="{color}" stroke-dasharray="{dash}"/>'
        )
        for row, (x, y) in zip(line, points, strict=True):
            tip = escape(f"{name}, batch {row['batch']}")
            parts.append(
                f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{color}">'
                f"<title>{tip}</title></circle>"
            )
            parts.append(_text(x, y - 8, str(row["batch"])))
        parts.append(_text(_RIGHT + 16, _TOP + 12 + 18 * index, name, f'fill="{color}"'))
    height = max(_BOTTOM + 54, _TOP + 18 * len(lines))
    return f'<svg viewBox="0 0 1060 {height}" font-size="13" role="img">{"".join(parts)}</svg>'


def llm_page(table: Sequence[Row], title: str = "Latency against throughput") -> str:
    """One file of HTML for the rows of `sweep_llm`. Each point is labelled with its batch."""
    return (
        f'<!doctype html><meta charset="utf-8"><title>{escape(title)}</title>'
        '<body style="font-family: sans-serif; max-width: 1100px; margin: 2em auto">'
        f"<h1>{escape(title)}</h1>{_plot([row for row in table if not row['error']])}"
        f'<pre style="overflow: auto">{escape(str(Table(table)))}</pre></body>'
    )
