"""A number of steps that may be infinite, or finite but too large for a float."""

import math
import sys
from typing import Any, Self

_LOG_LARGEST = math.log(sys.float_info.max) - 1e-9


class PassageTime(float):
    """The mean number of steps. Where the float is infinite, `reason` says why, and `log10` may be finite."""

    log10: float
    reason: str | None = None
    std: PassageTime | None = None

    @classmethod
    def from_log(cls, log_mean: float, log_std: float | None = None, reason: str | None = None) -> Self:
        # The last digits of an exponential are noise: 510 would come out as 509.9999999999999.
        time = cls(f"{math.exp(log_mean):.13g}" if log_mean < _LOG_LARGEST else "inf")
        time.log10, time.reason = float(log_mean) / math.log(10), reason
        if _LOG_LARGEST <= log_mean < math.inf:
            time.reason = f"The time is finite but too large for a float: its log10 is {time.log10:.12g}."
        if log_std is not None:
            time.std = cls.from_log(log_std, reason=reason)
        return time

    def text(self, digits: int = 6) -> str:
        """The time to some significant digits, also beyond the range of a float."""
        if math.isfinite(self) or math.isinf(self.log10):
            return f"{self:.0f}" if 10**digits <= self < 1e7 else f"{float(self):.{digits}g}"
        if self.log10 > 1e5:
            return f"10^{self.log10:.{digits}g}"
        exponent, fraction = divmod(self.log10, 1)
        return f"{10**fraction:.{min(digits, 9)}g}e+{exponent:.0f}"

    def __repr__(self) -> str:
        return self.text(13)

    def to_dict(self) -> dict[str, Any]:
        """The numbers that are finite, as JSON has no others, and the reason if one is not."""
        numbers = {"mean": float(self), "log10_mean": self.log10}
        if self.std is not None:
            numbers |= {"std": float(self.std), "log10_std": self.std.log10}
        finite = {name: number for name, number in numbers.items() if math.isfinite(number)}
        return finite | ({"reason": self.reason} if self.reason else {})
