"""The installer and the daemon on Windows Python. WINE_FOR_TESTS names a folder that `.ci/wine` has prepared."""

import io
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import httpx
import psutil
import pytest

from tests.running import Service, environment, eventually, program
from tests.scenes import picture, save, save_burst

ROOT = Path(__file__).parent.parent.parent
PROJECT_FILES = ("daemon", "models", "deploy", "pyproject.toml", "constraints.txt", "README.md", "install-windows.bat")


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    def __init__(self, folder):
        self.drive = folder / "prefix/drive_c"
        self.environment = environment(web__port=0) | {
            "WINEPREFIX": str(folder / "prefix"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree=;mshtml=;winedbg.exe=;winebrowser.exe=;winemenubuilder.exe=;ucrtbase=n,b",
            "WINEPATH": on_windows(folder / "python"),
            "LC_ALL": "C.UTF-8",
        }

    def run(self, *command):
        command = [program("wine"), *map(str, command)]
        done = subprocess.run(command, env=self.environment, input=b"\n", capture_output=True, timeout=1200)
        output = (done.stdout + done.stderr).decode(errors="replace")
        assert done.returncode == 0, output[-3000:]
        return output

    def install(self):
        self.run("cmd", "/c", "call", on_windows(self.installer), "--no-start")

    def start(self, shortcut):
        subprocess.run([program("wine"), "start", "/unix", shortcut], env=self.environment, check=True, **_NO_STREAMS)

    def windowless_pythons(self):
        """The daemon and its workers, as Linux sees them."""
        everything = (process.info for process in psutil.process_iter(["name", "environ"]))
        ours = (
            each for each in everything if (each["environ"] or {}).get("WINEPREFIX") == self.environment["WINEPREFIX"]
        )
        return [each["name"] for each in ours if each["name"] == "pythonw.exe"]

    def find(self, pattern):
        return sorted(self.drive.glob(f"users/*/{pattern}"))


_NO_STREAMS = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    """With Pitwatch installed by the double click, from a folder with an awkward name."""
    folder = Path(os.environ.get("WINE_FOR_TESTS") or pytest.skip("WINE_FOR_TESTS is not set")).absolute()
    windows, download = Windows(folder), tmp_path_factory.mktemp("windows") / "descarga (1)"
    download.mkdir()
    for name in PROJECT_FILES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, download / name)
    (download / "wheels").symlink_to(folder / "wheels")
    windows.installer = download / "install-windows.bat"
    try:
        windows.install()
        yield windows
    finally:
        subprocess.run(["wineserver", "-k"], env=windows.environment, check=False)


def test_a_frame_being_read_can_be_renamed_and_deleted(windows, tmp_path):
    script = f"""
from pathlib import Path
from pitwatch.decoding import open_shared
file = Path({on_windows(save(tmp_path / "señal 测.png", b"pixels"))!a})
with open_shared(file) as stream:
    file.rename(file.with_name("renamed.png")).unlink()
    assert stream.read() == b"pixels"
"""
    (python,) = windows.find("AppData/Local/Programs/Pitwatch/Scripts/python.exe")
    windows.run(python, on_windows(save(tmp_path / "script.py", script.encode())))
    assert not list(tmp_path.glob("*.png"))


def test_from_the_logon_shortcut_through_watching_renaming_and_exporting_to_a_stop(windows, tmp_path):
    windows.run("reg", "add", r"HKCR\.js", "/v", "Content Type", "/d", "text/plain", "/f")
    for state in windows.find("AppData/Local/pitwatch"):
        shutil.rmtree(state)
    (at_logon,) = windows.find("AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Start[uU]p/Pitwatch.lnk")
    windows.start(at_logon)

    service = Service(tmp_path)
    (service.log_file,) = eventually(lambda: windows.find("AppData/Local/pitwatch/log.txt"), 180)
    eventually(lambda: '"page": ' in service.log, 180)
    service.connect()
    assert service.http.get("/static/app.js").headers["content-type"].startswith("text/javascript")
    assert "C:\\" in service.post("/api/settings/folders")["starting_points"]
    service.http.post(
        "/api/settings", json={"capture.dir": on_windows(service.capture)}, timeout=180
    ).raise_for_status()

    save_burst(service.capture / "serie/cámara 1/toma 1", good=2, blurred=1)
    save(service.capture / "serie/cámara 1/toma 1/9.tif", picture(seed=9, suffix=".tif"))
    service.expect(good=3, blurred=1)
    pits = service.chips()["serie/cámara 1"]["pits"]
    (service.capture / "serie/cámara 1").rename(service.capture / "serie/chip2")
    eventually(lambda: {name: chip["pits"] for name, chip in service.chips().items()} == {"serie/chip2": pits})

    service.post("/api/export", name="serie")
    eventually(lambda: service.get("/api/export")["state"] != "running", 180)
    download = service.http.get("/api/export/export.zip").raise_for_status()
    assert "serie/chip2/report.html" in zipfile.ZipFile(io.BytesIO(download.content)).namelist()

    windows.install()  # an upgrade, which must first end the running one
    with pytest.raises(httpx.TransportError):
        service.get("/healthz")
    assert "Traceback" not in service.log
    service.log_file.write_text("")
    windows.start(*windows.find("Desktop/Pitwatch.lnk"))
    eventually(lambda: '"page": ' in service.log, 180)
    assert service.connect().chips()["serie/chip2"]["pits"] == pits

    assert windows.windowless_pythons()
    service.post("/api/stop")
    eventually(lambda: not windows.windowless_pythons(), 180)
    assert ('"stopped"' in service.log, "Traceback" in service.log) == (True, False)
