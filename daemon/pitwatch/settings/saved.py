"""The settings chosen on the page. They lie in the state folder, so that every command sees them."""

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pitwatch.settings.sections import SettingsError

FILE_NAME = "settings.json"
SECRET_KEYS = ("alerts.urls",)


def read_saved(state: Path) -> dict[str, Any]:
    """Values by keys such as `enough.pits`."""
    file = state / FILE_NAME
    try:
        return dict(json.loads(file.read_bytes()))
    except FileNotFoundError, NotADirectoryError:
        return {}
    except OSError as error:
        raise SettingsError(f"{file}: {error.strerror}") from error
    except (TypeError, ValueError) as error:
        raise SettingsError(f"{file} is damaged. Delete it, and choose the settings on the page again.") from error


def write_saved(state: Path, values: Mapping[str, Any]) -> None:
    """The file changes whole or not at all, and only this account can read it."""
    handle, draft = tempfile.mkstemp(dir=state, prefix=FILE_NAME)
    try:
        with os.fdopen(handle, "w", encoding="utf-8") as stream:
            json.dump(values, stream, indent=2)
            stream.flush()
            os.fsync(handle)
        Path(draft).replace(state / FILE_NAME)
    finally:
        Path(draft).unlink(missing_ok=True)
