"""First-passage times as a table, an answer in words, and a plot."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from hyopt.analysis.passage import Chain, PassageTime
from hyopt.analysis.passage.advice import CONSTANT, GREEDY, SCHEDULE, PassageAdvice, TimedSearch
from hyopt.analysis.passage.chain import Start
from hyopt.core.arrays import Floats
from hyopt.reports.page import COLORS, figure, png
from hyopt.reports.table import TextTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def settings_table(settings: Sequence[TimedSearch], start: Start) -> TextTable:
    rows = [
        [
            setting.strategy,
            str(setting.chain.size),
            "by state" if np.ndim(setting.beta) else f"{setting.beta:g}",
            setting.time.text(),
            setting.time.std.text() if setting.time.std is not None else "",
        ]
        for setting in settings
    ]
    origin = "a random start" if start == "random" else settings[0].chain.name(start)
    reasons = [setting.time.reason for setting in settings if setting.time.log10 == math.inf]
    columns = ["search", "size", "β", "mean steps", "std"]
    return TextTable(
        f"Exact time from {origin} to the optimum", columns, rows, " ".join(filter(None, reasons))
    )


def verdict(advice: PassageAdvice) -> str:
    """Answer whether to cool or to widen, from the fastest of all settings in the table."""
    narrow, wide = advice.find(GREEDY)[0], advice.find(GREEDY)[-1]
    cooled, fastest = advice.find(CONSTANT)[0], advice.simplest_fast_setting()
    best = advice.simplest_fast_setting(GREEDY, CONSTANT)
    if best.time.log10 == -math.inf:
        return "The start is already an optimum."
    if best.time.log10 == math.inf:
        answer = "At no constant β is the search sure to arrive."
    elif best is narrow:
        answer = "Neither cool nor widen: size 1 without worse moves is within 5% of the best of both."
    elif best is cooled:
        answer = f"Tune the temperature: {_named(best)} {_against(wide, best)}."
    elif best is wide:
        answer = f"Widen: {_named(best)} {_against(cooled, best)}."
    else:
        answer = f"Widen and tune the temperature: {_named(best)} {_against(cooled, best)}."
    if fastest.time.log10 < best.time.log10 and fastest.strategy == SCHEDULE:
        gain = "arrives" if best.time.log10 == math.inf else f"is {_ratio(best, fastest)} times as fast again"
        answer += f" At size {fastest.chain.size}, a β for each state {gain}."
    return answer


def _named(setting: TimedSearch) -> str:
    how = (
        "without worse moves" if setting.strategy == GREEDY else f"at its best constant β ({setting.beta:g})"
    )
    return f"size {setting.chain.size} {how}"


def _against(slower: TimedSearch, faster: TimedSearch) -> str:
    if slower.time.log10 == math.inf:
        return f"arrives, where {_named(slower)} gets stuck"
    return f"is {_ratio(slower, faster)} times as fast as {_named(slower)}"


def advice_plot(advice: PassageAdvice) -> bytes:
    with figure(9, 3.8) as drawing:
        by_beta, by_size = drawing.subplots(1, 2, sharey=True)
        constants = advice.find(CONSTANT)
        hottest = constants[0]
        losses = hottest.chain.drops[hottest.chain.drops > 0]
        span = max(
            6 / np.median(losses) if losses.size else 1, 2 * hottest.beta if hottest.beta < np.inf else 0
        )
        for setting, color in zip(constants, COLORS, strict=False):
            label = f"size {setting.chain.size}"
            draw_by_beta(
                by_beta, setting.chain, np.linspace(0, span, 41), advice.start, label=label, color=color
            )
        draw_by_size(by_size, advice.sizes, label="no worse moves", color=COLORS[2], marker=".")
        for strategy, style in ((CONSTANT, "--"), (SCHEDULE, ":")):
            by_size.axhline(advice.find(strategy)[0].time.log10, linestyle=style, label=f"size 1, {strategy}")
        stuck = [size for size, log_time in advice.sizes.items() if log_time == math.inf]
        if stuck:
            by_size.axvspan(0.5, max(stuck) + 0.5, color="#eeeeee", zorder=0, label="may never arrive")
        by_beta.set(title="Cool", ylabel="mean steps to the optimum")
        by_size.set(title="Widen")
        # A random walk may take so long that it would flatten everything else.
        marks = [setting.time.log10 for setting in advice.settings if math.isfinite(setting.time.log10)]
        if marks:
            low, high = min(marks), max(marks)
            by_beta.set_ylim(
                low - 0.1 * (high - low + 1), min(by_beta.get_ylim()[1], high + (high - low) + 2)
            )
        label_steps(by_beta)
        for axes in (by_beta, by_size):
            axes.legend(frameon=True, edgecolor="none")
        return png(drawing)


def equilibrium_plot(chain: Chain, shares: Floats | None) -> bytes:
    with figure(7.5, 4.4 if shares is not None else 2.6) as drawing:
        curves = {"value": chain.values} | (
            {} if shares is None else {"share of steps at equilibrium": shares}
        )
        panels = drawing.subplots(len(curves), sharex=True, squeeze=False)[:, 0]
        for axes, (label, heights) in zip(panels, curves.items(), strict=True):
            axes.plot(np.arange(len(heights)) + chain.line, heights, marker="." if len(heights) < 100 else "")
            axes.set_ylabel(label)
        panels[-1].set_xlabel("point" if chain.line else "number of ones")
        panels[-1].locator_params("x", integer=True)
        return png(drawing)


def draw_by_beta(axes: "Axes", chain: Chain, betas: Floats, start: Start = 0, **style: str) -> None:
    """Draw log10 of the mean time, which unlike the time always fits a float."""
    _draw_with_minimum(axes, betas, chain.log_means(betas, start), style)
    axes.set_xlabel("constant β (inverse temperature)")


def draw_by_size(axes: "Axes", log_times: Mapping[int, float], **style: str) -> None:
    _draw_with_minimum(axes, np.array(list(log_times)), np.array(list(log_times.values())), style)
    axes.set_xlabel("neighborhood size")
    axes.locator_params("x", integer=True, min_n_ticks=1)


def label_steps(axes: "Axes") -> None:
    """Put round numbers of steps on an axis of their log10."""
    low, high = axes.get_ylim()
    if high - low < 3:
        digits = (1, 2, 5) if high - low > 1 else range(1, 10)
        ticks = np.add.outer(np.arange(math.floor(low), high), np.log10(digits)).ravel()
        if len(shown := ticks[(ticks >= low) & (ticks <= high)]) > 1:
            axes.set_yticks(shown)
    else:
        axes.locator_params("y", integer=True)
    if high - low >= 3 and high > 6:
        axes.yaxis.set_major_formatter("1e{x:g}")
    else:
        axes.yaxis.set_major_formatter(lambda log10, _: PassageTime.from_log(log10 * math.log(10)).text(4))


def _draw_with_minimum(axes: "Axes", places: Floats, log_times: Floats, style: Mapping[str, str]) -> None:
    heights = log_times / math.log(10)
    (line,) = axes.plot(places, heights, **style)  # type: ignore[arg-type]
    if (lowest := heights.argmin()) < len(places) - 1:  # At the end, it may go on falling.
        axes.plot(places[lowest], heights[lowest], "o", color=line.get_color())


def _ratio(slower: TimedSearch, faster: TimedSearch) -> str:
    ratio = PassageTime.from_log((slower.time.log10 - faster.time.log10) * math.log(10))
    return f"{ratio:,.0f}" if 100 <= ratio < 1e6 else ratio.text(3)
