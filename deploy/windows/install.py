"""Installs Pitwatch for this Windows user, makes its shortcuts, and starts it. `install-windows.bat` runs this.

With a folder `wheels` in the project's folder, it installs from there and needs no internet.
"""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

from shortcuts import DESKTOP, START_MENU, STARTUP, make_shortcut

PROJECT = Path(__file__).resolve().parents[2]
HOME = Path(os.environ["LOCALAPPDATA"], "Programs", "Pitwatch")
PYTHON, WINDOWLESS_PYTHON = HOME / "Scripts" / "python.exe", HOME / "Scripts" / "pythonw.exe"

# Windows cannot replace the files of a running program. Pitwatch loses nothing by being ended at any moment.
STOP_RUNNING = """
import psutil
from pitwatch.service.state import owner_of
from pitwatch.settings import load_settings

if owner := owner_of(load_settings().state.dir):
    daemon = psutil.Process(int(owner.split()[1]))
    workers = daemon.children()
    daemon.kill()
    psutil.wait_procs([daemon, *workers], timeout=20)
"""


def install() -> None:
    if (HOME / "Lib" / "site-packages" / "pitwatch").exists():
        subprocess.run([PYTHON, "-c", STOP_RUNNING], check=False)
    is_usable = f"import pip, sys; assert sys.version_info[:2] == {sys.version_info[:2]}"
    if not PYTHON.exists() or subprocess.run([PYTHON, "-c", is_usable], check=False, capture_output=True).returncode:
        venv.create(HOME, clear=True, with_pip=True)
    offline = ["--no-index", "--find-links", "wheels"] if (PROJECT / "wheels").is_dir() else []
    pip = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--no-compile"]
    subprocess.run([*pip, *offline, "-c", "constraints.txt", "."], cwd=PROJECT, check=True)


def make_shortcuts() -> None:
    """The one in Startup only watches. The others also open the page."""
    for place, command in ((DESKTOP, ""), (START_MENU, ""), (STARTUP, " run")):
        make_shortcut(place, "Pitwatch", WINDOWLESS_PYTHON, f"-m pitwatch{command}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-start", action="store_true", help="do not start Pitwatch afterwards")
    options = parser.parse_args()
    print(f"Installing Pitwatch in {HOME}. This takes a few minutes.", flush=True)
    try:
        install()
        make_shortcuts()
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"Pitwatch could not be installed: {error}\nYour results are untouched. The lines above say more.")
    print("Pitwatch is installed. It has a shortcut on the desktop, and starts whenever you log on.")
    if not options.no_start:
        subprocess.Popen([WINDOWLESS_PYTHON, "-m", "pitwatch"], cwd=HOME, creationflags=subprocess.DETACHED_PROCESS)


if __name__ == "__main__":
    main()
