"""The environment that the peers run in: opencv-contrib cannot be installed beside Pitwatch's OpenCV."""

import os
import subprocess
import venv
from importlib.metadata import version
from pathlib import Path

_FOLDER = Path(__file__).parent.parent / ".venv-peers"
_READY = "has-opencv-contrib-and-scikit-image"


def peer_python():
    """Its interpreter. The environment is made on first use."""
    python = _FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (_FOLDER / _READY).exists():
        venv.create(_FOLDER, with_pip=True)
        requirement = f"opencv-contrib-python-headless=={version('opencv-python-headless')}"
        subprocess.run([python, "-m", "pip", "install", "--quiet", requirement, "scikit-image"], check=True)
        (_FOLDER / _READY).touch()
    return python
