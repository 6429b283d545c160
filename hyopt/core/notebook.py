"""How results show themselves in a notebook."""

from collections.abc import Mapping, Sequence
from html import escape


def as_html(headline: str, rows: Sequence[Mapping[str, object]], note: str = "") -> str:
    """A headline, a table and a note. All of it is text: neither markup nor, between dollar signs, a formula."""
    import pandas as pd

    table = pd.DataFrame(rows).to_html(index=False, na_rep="", float_format="{:.6g}".format) if rows else ""
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><b>{escape(headline)}</b></p>{table}<p>{escape(note)}</p></div>"
    )
