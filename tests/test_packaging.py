import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_every_module_the_model_the_page_and_the_schema(tmp_path):
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for name in ("daemon", "models"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=litter)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    expected = {
        prefix + file.relative_to(tmp_path / folder).as_posix()
        for folder, prefix in (("daemon", ""), ("models", "pitwatch/models/"))
        for file in (tmp_path / folder).rglob("*")
        if file.is_file()
    }
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("pitwatch/")} == expected
