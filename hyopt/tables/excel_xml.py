"""What the reader of workbooks does not tell: a sheet's extent, and formulas that have no saved value."""

import fnmatch
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from hyopt.core.errors import InputError
from hyopt.tables.limits import MAX_CELLS, MAX_FILE_BYTES, check_limit

# A formula whose result is empty text has t="str".
_UNSAVED = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,7})"(?![^>]*t="str")[^>]*+><f\b[^>]*+>(?:[^<]*+</f>)?(?:<v ?/>|<v></v>)?</c>'
)


def check_size(path: Path) -> None:
    """The reader lays out a sheet whole, up to its farthest cell, so limits are checked before it runs."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_limit(path.name, size, MAX_FILE_BYTES, "bytes when unpacked", "Save it as CSV.")
        cells = 0
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
            if corner:
                cells += _column_number(corner[1]) * int(corner[2])
    advice = "Delete any stray cells far outside the table, or save it as CSV."
    check_limit(path.name, cells, MAX_CELLS, "cells in use", advice)


def unsaved_formulas(path: Path, sheet: str) -> list[tuple[int, int]]:
    """The row and column, from 0, of each formula of an .xlsx sheet that a program wrote and nothing calculated."""
    with zipfile.ZipFile(path) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.attrib["Target"] for link in links}
        ids = {e.get("name"): value for e in sheets for key, value in e.items() if key.endswith("}id")}
        content = archive.read("xl/" + targets[ids[sheet]].lstrip("/").removeprefix("xl/"))
    return [(int(row) - 1, _column_number(letters) - 1) for letters, row in _UNSAVED.findall(content)]


def refuse_merged_rows(path: Path) -> None:
    """The reader cannot tell which cells of an OpenDocument file are merged, and would leave them blank."""
    with zipfile.ZipFile(path) as archive:
        if re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
            raise InputError(f"{path.name} has cells that are merged across rows. Save it as .xlsx.")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
