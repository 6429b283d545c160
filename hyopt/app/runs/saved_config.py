"""The config that a run's folder keeps, from which the run is continued."""

from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict

from hyopt.app.config.overrides import Config
from hyopt.app.folders import CONFIG, write
from hyopt.core.errors import InputError
from hyopt.migrations.config import FORMAT
from hyopt.migrations.format import UnknownFormat

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class SavedConfig(BaseModel):
    """The content of config.yaml."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    format: int = FORMAT.version
    directory: str
    """The working directory, to which the config's paths are relative."""
    folder: str | None
    """Where the run's folder was, which shows how it has moved since."""
    label: str
    key: str
    config: Config
    """As it was written."""
    fingerprint: str | None
    code: dict[str, str]
    """A digest of each of the user's Python files."""
    in_effect: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / CONFIG
        try:
            return cls(**FORMAT.upgraded(yaml.load(path.read_bytes(), _LOADER)))
        except OSError:
            raise InputError(f"{folder} is not a run's folder: it has no readable {CONFIG}.") from None
        except UnknownFormat as reason:
            raise InputError(f"Cannot resume from {path}: {reason}.") from None
        except ValueError, KeyError, TypeError, AttributeError, yaml.YAMLError:
            raise InputError(f"{path} is damaged. Start a new run.") from None

    def save(self, folder: Path) -> None:
        text = yaml.dump(dict(self), Dumper=_DUMPER, sort_keys=False, allow_unicode=True)
        write(folder / CONFIG, text.encode())

    def pinned(self, config: Config) -> Config:
        """The config with every setting at the value that it had, whatever the defaults are now.

        Operators lose their own groups, since the algorithm in effect holds them.
        """
        kept = {
            key: value
            for key, value in config.items()
            if key in ("tracking", "grids") or not isinstance(value, dict)
        }
        return kept | self.in_effect
