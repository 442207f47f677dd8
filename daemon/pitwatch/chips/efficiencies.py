"""Where the efficiency of the model in use is kept: beside the shipped model, or for another in the state folder."""

import subprocess
import sys
from importlib import resources
from pathlib import Path

from pitwatch.physics.efficiency import Efficiency

_FILE = "efficiency.json"


def shipped_efficiency() -> Efficiency:
    """Of the shipped model."""
    return Efficiency.model_validate_json((resources.files("pitwatch.models") / _FILE).read_bytes())


def efficiency_of(state_dir: Path) -> Efficiency:
    """Of the model that last read frames into this state folder."""
    file = state_dir / _FILE
    return Efficiency.model_validate_json(file.read_bytes()) if file.exists() else shipped_efficiency()


def measure_if_new(state_dir: Path, model_dir: Path | None, model_version: str) -> None:
    """Try a model that has not been tried yet. That takes a few seconds, in a process of its own."""
    if model_version == shipped_efficiency().model:
        (state_dir / _FILE).unlink(missing_ok=True)
    elif model_version != efficiency_of(state_dir).model:
        partial = state_dir / f"{_FILE}.part"
        trial = [sys.executable, "-m", "pitwatch.simulate.efficiency_trial", partial, *filter(None, [model_dir])]
        done = subprocess.run(list(map(str, trial)), capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise OSError(f"The model's efficiency could not be measured: {cause}")
        partial.replace(state_dir / _FILE)
