"""A run's config.yaml."""

import hashlib
import json
from pathlib import Path
from urllib.parse import quote

from hyopt.migrations.format import Content, Format
from hyopt.migrations.settings import from_format_1


def _from_1(content: Content) -> Content:
    """Format 1 had neither the setting's key, nor the folder's place, nor digests of the user's code."""
    parts = json.dumps(content["in_effect"], sort_keys=True), content["fingerprint"], "0.1.0"
    key = hashlib.sha256("".join(map(repr, parts)).encode()).hexdigest()[:20]
    config = dict(content["config"])
    # Launchers wrote out the default store's path, which would not move with `outputs`.
    database = Path(content["directory"], config["outputs"], "mlflow.db")
    if config["tracking"].get("uri") == f"sqlite:///{quote(database.as_posix())}":
        config["tracking"] = config["tracking"] | {"uri": ""}
    in_effect = from_format_1(content["in_effect"])
    return content | {"config": config, "in_effect": in_effect, "key": key, "folder": None, "code": {}}


FORMAT = Format((_from_1,))
