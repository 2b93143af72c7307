"""Markdown tables."""

import math
from collections.abc import Iterable, Sequence


def table(
    header: Sequence[object], rows: Iterable[Sequence[object]], small_decimals: int = 1
) -> str:
    """Floats get one decimal, or `small_decimals` if they are under 10."""

    def cell(value: object) -> str:
        if not isinstance(value, float):
            return str(value)
        return "-" if math.isnan(value) else f"{value:.{small_decimals if abs(value) < 10 else 1}f}"

    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(map(cell, line))} |\n" for line in lines)
