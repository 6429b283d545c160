"""What all reports share: a self-contained page, figures in one style, and CSV that is safe to open."""

import base64
import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLORS = ["#1f5fa8", "#d9730d", "#2a8a62", "#b5478f", "#56a9dc", "#8a6d1b", "#6b7480"]
WIDTH = 5.0
"""Of a figure on a page, in inches. A wider one shrinks on a phone until its text cannot be read."""
_STYLE: dict[Any, Any] = {
    "axes.edgecolor": "#9aa3ad",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.size": 10.5,
    "grid.color": "#e8ebee",
    "legend.frameon": False,
    # Users' names are drawn as they are, whatever dollar signs they hold.
    "text.parse_math": False,
    "text.usetex": False,
}

_NEGATIVE_NUMBER = re.compile(r"-[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?")


def render(template: str, /, **values: Any) -> bytes:
    """Fill one of `templates/`, escaping every value."""
    import jinja2

    loader = jinja2.PackageLoader("hyopt.reports")
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return pages.get_template(template).render(values).encode()


@contextmanager
def figure(width: float = WIDTH, height: float = 3.9) -> Iterator["Figure"]:
    """A figure, in inches. Draw it and save it inside the block, where the style holds."""
    import matplotlib
    from cycler import cycler
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE | {"axes.prop_cycle": cycler(color=COLORS)}), warnings.catch_warnings():
        # An SVG keeps its text, so the browser supplies the glyphs that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure((width, height), layout="constrained")


def legend(drawing: "Figure", columns: int = 2) -> None:
    """Name the lines of the first panel below the figure, where that covers none of them."""
    handles, labels = drawing.axes[0].get_legend_handles_labels()
    drawing.legend(handles, labels, loc="outside lower center", ncols=columns, columnspacing=1.2)


def png(drawing: "Figure") -> bytes:
    stream = io.BytesIO()
    drawing.savefig(stream, format="png", dpi=150)
    return stream.getvalue()


def image(drawing: "Figure", alt: str) -> Markup:
    """A figure as an image that is embedded in the page."""
    import matplotlib

    stream = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        drawing.savefig(stream, format="svg")
    content = base64.b64encode(stream.getvalue()).decode()
    return Markup('<img alt="{}" src="data:image/svg+xml;base64,{}">').format(alt, content)


def safe_csv(header: Sequence[object], rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in which text that a spreadsheet would run as a formula gets a leading apostrophe."""
    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(map(_as_text, header))
    writer.writerows(map(_as_text, row) for row in rows)
    return stream.getvalue().encode()


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula and not _NEGATIVE_NUMBER.fullmatch(str(cell)) else cell
