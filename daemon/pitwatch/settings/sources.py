"""Where settings come from. The command line wins over the environment, then the file, then the page."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import EnvSettingsSource
from pydantic_settings import SettingsError as EnvironmentValueError

from pitwatch.settings.saved import read_saved
from pitwatch.settings.sections import Settings, SettingsError

Layer = dict[str, Any]  # sections by name, as in the settings file


@dataclass(frozen=True)
class Sources:
    """The settings file, the environment and the command line, as they were at the start."""

    layers: Mapping[str, Layer]  # by where they come from, the weakest first

    @classmethod
    def gather(
        cls,
        file: Path | None = None,
        *,
        capture_dir: Path | None = None,
        state: Path | None = None,
        model: Path | None = None,
        port: int | None = None,
    ) -> Sources:
        """The keywords are the command line's options."""
        options = {"capture.dir": capture_dir, "state.dir": state, "model.dir": model, "web.port": port}
        return cls(
            {
                f"the settings file {file}": _read(file) if file else {},
                "the environment": _environment(),
                "the command line": _nested(options),
            }
        )

    def load(self, saved: Mapping[str, Any] | None = None) -> Settings:
        """`saved` stands in for what the page has saved in the state folder, by keys such as `enough.pits`."""
        if saved is None:
            saved = read_saved(self.load({}).state.dir)
        values: Layer = {}
        for layer in (_nested(saved), *self.layers.values()):
            for name, section in layer.items():
                earlier = values.get(name, {})
                values[name] = earlier | section if isinstance(earlier, dict) and isinstance(section, dict) else section
        try:
            return Settings(**values)
        except ValidationError as error:
            mistakes = {".".join(map(str, mistake["loc"])): _explain(mistake) for mistake in error.errors()}
            raise SettingsError("\n".join(f"{key}: {text}" for key, text in mistakes.items()), mistakes) from error

    def fixed_by(self, key: str) -> str | None:
        """What sets this key and so overrules the page, if anything does."""
        section, _, name = key.partition(".")
        return next(
            (origin for origin in reversed([*self.layers]) if name in self.layers[origin].get(section, ())), None
        )


def load_settings(file: Path | None = None, **options: Any) -> Settings:
    """The settings in force. The keywords are those of `Sources.gather`."""
    return Sources.gather(file, **options).load()


def _nested(values: Mapping[str, Any]) -> Layer:
    layer: Layer = {}
    for key, value in values.items():
        if value is not None:
            section, _, name = key.partition(".")
            layer.setdefault(section, {})[name] = value
    return layer


def _environment() -> Layer:
    known = tuple(f"PITWATCH_{section.upper()}__" for section in Settings.model_fields)
    for name in map(str.upper, os.environ):
        if name.startswith("PITWATCH_") and not name.startswith(known) and _resembles_setting(name):
            raise SettingsError(f"{name}: there is no such setting. They are named as in PITWATCH_BURST__MIN_FRAMES")
    try:
        return {name: section for name, section in EnvSettingsSource(Settings)().items() if isinstance(section, dict)}
    except EnvironmentValueError as error:
        raise SettingsError(str(error)) from error


def _resembles_setting(variable: str) -> bool:
    """Scripts around Pitwatch may have variables of their own, such as PITWATCH_HOME."""
    keys = {
        f"PITWATCH_{name}_{key}".upper()
        for name, section in Settings.model_fields.items()
        for key in getattr(section.annotation, "model_fields", ())
    }
    return "__" in variable or variable in keys


def _read(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SettingsError(f"{file} is not UTF-8: save it again with that encoding") from error
    except tomllib.TOMLDecodeError as error:
        hint = r"Write decimals with a point, and Windows paths in single quotes: dir = 'D:\captures'"
        raise SettingsError(f"{file}: {error}. {hint}") from error
    for name, section in values.items():
        if isinstance(section, dict) and isinstance(folder := section.get("dir"), str) and folder:
            if not folder.isprintable():  # "D:\frames" holds a form feed
                raise SettingsError(rf"{name}.dir: write a path with backslashes in single quotes: 'D:\captures'")
            section["dir"] = file.parent / Path(folder).expanduser()
    return values


def _explain(mistake: Any) -> str:
    message: str = "there is no such setting" if mistake["type"] == "extra_forbidden" else mistake["msg"]
    return message.removeprefix("Value error, ")
