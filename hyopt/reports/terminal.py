"""The terminal: results on standard output; notices and progress on standard error."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

# Users' text is never markup. Without a terminal, lines are not cut to 80 columns.
_PLAIN: dict[str, Any] = {"markup": False, "emoji": False, "highlight": False}
_results = Console(**_PLAIN, width=None if os.isatty(1) or "COLUMNS" in os.environ else 120)
_notices = Console(**_PLAIN, stderr=True)
REDRAW_SECONDS = 0.1
LINE_SECONDS = 10.0


def show(content: RenderableType) -> None:
    """Print a result. Plain text is not wrapped, so that paths and commands can be copied."""
    with _results.capture() as printed:
        for part in content.renderables if isinstance(content, Group) else [content]:
            _results.print(part, soft_wrap=isinstance(part, str))
    text = "".join(f"{line.rstrip()}\n" for line in printed.get().splitlines())  # Tables pad their rows.
    try:
        print(text.encode(_results.encoding, "replace").decode(_results.encoding), end="", flush=True)
    except BrokenPipeError:  # As after `| head`. The run still has to be logged.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def notify(message: str) -> None:
    _notices.print(message, soft_wrap=True)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yield a function of the share done and a note. A log file gets a line now and then instead of a bar."""
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        console=_notices,
        transient=True,
        auto_refresh=False,  # A thread that redraws would count against a budget of processor time.
        redirect_stdout=os.isatty(1),
        disable=not _notices.is_interactive,
    )
    task = bar.add_task(title, total=1.0, note="")
    started = time.monotonic()
    shown = started if bar.disable else started - REDRAW_SECONDS

    def update(share: float, note: str) -> None:
        nonlocal shown
        line_seconds = max(LINE_SECONDS, (shown - started) / 10)  # A day's run must not fill a log.
        if time.monotonic() - shown < (line_seconds if bar.disable else REDRAW_SECONDS):
            return
        shown = time.monotonic()
        if bar.disable:
            notify(f"{title}: {share:.0%}, {note}")
        else:
            bar.update(task, completed=share, note=note, refresh=True)

    with bar:
        yield update


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
