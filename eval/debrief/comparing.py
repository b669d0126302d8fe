"""Each of an attempt's numbers beside the surgeon's earlier ones and a reference group's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .attempts import MEASURES, SCORES, Attempt, Quantity

QUARTILES_FROM = 4
# More marks than this on one strip cannot be told apart, and only make the page heavy.
MAX_MARKS = 200


@dataclass(frozen=True)
class Comparison:
    quantity: Quantity
    value: float | None
    earlier: list[float]
    reference: list[float]

    @cached_property
    def _limits(self) -> tuple[float, float]:
        values = [*self.earlier, *self.reference, *([] if self.value is None else [self.value])]
        return (0, 1) if self.quantity in SCORES else (min(values), max(values))

    def place(self, value: float) -> float:
        """Along the row's strip, in percent."""
        low, high = self._limits
        return round(4 + 92 * (value - low) / (high - low), 1) if high > low else 50

    def places(self, values: list[float]) -> list[float]:
        """Of a group's marks. A large group has them at even steps of rank, from its lowest value to its highest."""
        ranks = np.linspace(0, len(values) - 1, min(len(values), MAX_MARKS)).round().astype(int)
        return [self.place(value) for value in np.sort(values)[ranks].tolist()]

    def middle(self, values: list[float]) -> tuple[str, str]:
        """The median, and the quartiles with the count."""
        if not values:
            return self.quantity.text(None), ""
        low, median, high = (
            f"{value:.{max(self.quantity.digits, 1)}f}" for value in np.percentile(values, [25, 50, 75])
        )
        return median, f"{low} to {high}, " * (len(values) >= QUARTILES_FROM) + f"n = {len(values)}"


def earlier_than(attempt: Attempt, history: Sequence[Attempt]) -> list[Attempt]:
    """An unnamed surgeon has no past: the other unnamed cases could be anyone's."""
    own = (other for other in history if attempt.surgeon_key and other.surgeon_key == attempt.surgeon_key)
    return peers(attempt, [other for other in own if other.order < attempt.order])


def peers(attempt: Attempt, group: Sequence[Attempt]) -> list[Attempt]:
    return [other for other in group if not other.is_shared and not other.repeats(attempt)]


def compare(attempt: Attempt, earlier: Sequence[Attempt], reference: Sequence[Attempt]) -> list[Comparison]:
    def values(quantity: Quantity, group: Sequence[Attempt]) -> list[float]:
        method = attempt.method_of(quantity)
        alike = (other for other in group if quantity.key == "duration_s" or other.method_of(quantity) == method)
        return [value for other in alike if (value := other.value(quantity)) is not None]

    quantities = *MEASURES, *(score for score in SCORES if attempt.value(score) is not None)
    return [Comparison(one, attempt.value(one), values(one, earlier), values(one, reference)) for one in quantities]
