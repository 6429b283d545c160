"""A comparison's runs in the format of IOHprofiler, which IOHanalyzer and iohinspector read."""

import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from hyopt.analysis.comparison.summary import Analysis
from hyopt.analysis.records import Record
from hyopt.core.errors import InputError
from hyopt.core.files import replacing

_FORMAT_VERSION = "0.3.3"


def export(analysis: Analysis, path: Path) -> None:
    """Write a new folder, or a new .zip file."""
    if (path := path.expanduser()).exists():
        raise InputError(f"{path} already exists. Remove it, or export to a new path.")
    try:
        if path.suffix == ".zip":
            with replacing(path) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, text in _files(analysis):
                    archive.writestr(name, text)
        else:
            for name, text in _files(analysis):
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (path / name).write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _files(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Each instance is one of its functions, and each setting one of its algorithms."""
    places = {name: place for place, name in enumerate(analysis.ranking.index, 1)}
    groups = analysis.runs.groupby(["instance", "setting"]).indices
    points = [_points(record) for record in analysis.records]
    starts = (
        analysis.runs.assign(start=[own[0][1] for own in points])
        .groupby("instance")["start"]
        .agg(["min", "max"])
    )
    for (instance, setting), rows in groups.items():
        number, maximize = (
            analysis.instances.index.get_loc(instance) + 1,
            analysis.records[rows[0]]["maximize"],
        )
        folder, function = f"{places[setting]}_{_slug(setting)}", f"f{number}_{_slug(instance)}"
        dimension = len(_row(analysis.records[rows[0]]))
        data, lines, runs = f"data_{function}/IOHprofiler_f{number}_DIM{dimension}.dat", [], []
        for row in rows:
            own, record = points[row], analysis.records[row]
            # Readers tell runs apart by their first evaluation, whose value a curve may lack.
            first = [] if own[0][0] == 1 else [(1, float(starts.loc[instance, "min" if maximize else "max"]))]
            lines += ["evaluations raw_y", *(f"{count} {value!r}" for count, value in first + own)]
            count, value = next(point for point in own if point[1] == own[-1][1])
            best = {"evals": count, "y": value, "x": _row(record)}
            runs.append({"instance": 1, "evals": record["spent"]["evaluations"], "best": best})
        about = {
            "version": _FORMAT_VERSION,
            "suite": "hyopt",
            "function_id": number,
            "function_name": instance,
            "maximization": maximize,
            "algorithm": {"name": setting, "info": "hyopt"},
            "attributes": ["evaluations", "raw_y"],
            "scenarios": [{"dimension": dimension, "path": data, "runs": runs}],
        }
        yield f"{folder}/IOHprofiler_{function}.json", json.dumps(about)
        yield f"{folder}/{data}", "\n".join([*lines, ""])


def _points(record: Record) -> list[tuple[int, float]]:
    points = zip(record["curve"]["evaluations"], record["curve"]["values"], strict=True)
    known = [(count, value) for count, value in points if value is not None]
    return known or [(max(record["spent"]["evaluations"], 1), record["best"]["value"])]


def _row(record: Record) -> list[float]:
    return record["best"].get("row", record["best"]["solution"])


def _slug(name: str) -> str:
    """Without dots, since readers look for `.dat` anywhere in a path."""
    return re.sub(r"\W+", "-", name, flags=re.ASCII)[:60].strip("-")
