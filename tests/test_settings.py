import re
import tomllib
from pathlib import Path

import pytest

from pitwatch.settings import Settings, SettingsError, load_settings

EXAMPLE = Path(__file__).parent.parent / "config" / "pitwatch.toml"


def load(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "settings.toml").write_bytes(text.encode(encoding))
    return load_settings(tmp_path / "settings.toml", **options)


def test_the_example_shows_every_key_at_its_default(tmp_path):
    assert load_settings(EXAMPLE) == Settings()
    uncommented = re.sub(r"^# (\w+ = )", r"\1", EXAMPLE.read_text(), flags=re.MULTILINE)
    assert load(tmp_path, uncommented).optics.um_per_px == 0.3
    keys = {name: set(section) for name, section in tomllib.loads(uncommented).items()}
    assert keys == {name: set(section) for name, section in Settings().model_dump().items()}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[burst]\nquiet_second = 3", "burst.quiet_second"),
        ("[brust]\nquiet_seconds = 3", "brust"),
        ("burst = 3", "burst"),
        ("[burst]\nquiet_seconds = -1", "burst.quiet_seconds"),
        ("[pits]\nmax_radius_px = 151", "pits.max_radius_px"),
        ("[pits]\nmin_radius_px = 70", "min_radius_px"),
        ("[optics]\num_per_px = nan", "optics.um_per_px"),
        ("[optics]\num_per_px = true", "optics.um_per_px"),
        ("[optics]\num_per_px = 0,3", "decimals with a point"),
        ("[capture]\npattern = '(\\d+)'", "capture.pattern"),
        ("[capture]\npattern = '('", "capture.pattern"),
        ("[capture]\ndir = ''", "capture.dir"),
        ('[capture]\ndir = "C:\\Users\\lab"', "single quotes"),
        ('[capture]\ndir = "D:\\frames\\new"', "single quotes"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, named):
    with pytest.raises(SettingsError, match=re.escape(named)):
        load(tmp_path, text)


def test_a_mistake_never_shows_a_secret(tmp_path):
    with pytest.raises(SettingsError) as caught:
        load(tmp_path, '[alerts]\nurls = "tgram://secret"')
    assert "alerts.urls" in str(caught.value)
    assert "secret" not in str(caught.value)


def test_notepad_files_load_and_other_encodings_are_named(tmp_path):
    text = "[capture]\r\ndir = 'cámara'\r\n"
    assert load(tmp_path, text, "utf-8-sig").capture.dir == tmp_path / "cámara"
    with pytest.raises(SettingsError, match="not UTF-8"):
        load(tmp_path, text, "utf-16")


def test_the_command_line_beats_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("PITWATCH_BURST__QUIET_SECONDS", "7")
    monkeypatch.setenv("PITWATCH_WEB__PORT", "2")
    settings = load(tmp_path, "[burst]\nquiet_seconds = 5\nmin_frames = 9\n[web]\nport = 1", port=3)
    assert (settings.burst.quiet_seconds, settings.burst.min_frames, settings.web.port) == (7, 9, 3)


@pytest.mark.parametrize(
    "name", ["PITWATCH_BURST__QUIET", "PITWATCH_BRUST__QUIET_SECONDS", "PITWATCH_BURST_QUIET_SECONDS"]
)
def test_a_misspelt_environment_variable_is_named(monkeypatch, name):
    monkeypatch.setenv(name, "7")
    with pytest.raises(SettingsError, match=r"(?i)quiet"):
        load_settings()
