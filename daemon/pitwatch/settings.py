"""All settings. The command line overrides the environment, which overrides the file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict
from pydantic_settings import SettingsError as EnvironmentValueError

from pitwatch.records import RadiusRange

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class SettingsError(Exception):
    """A mistake in the settings; the message names the key."""


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _is_a_value(cls, value: object) -> object:
        """Otherwise `true` would pass as 1, and an empty folder name as the current folder."""
        if isinstance(value, bool) or value == "":
            raise ValueError("must not be empty, true or false")
        return value


class CaptureSettings(Section):
    dir: Folder | None = None
    pattern: str | None = None
    settle_seconds: float = Field(default=1.0, gt=0)
    give_up_seconds: float = Field(default=5.0, gt=0)
    scan_seconds: float = Field(default=5.0, gt=0)

    @field_validator("pattern")
    @classmethod
    def _names_the_chip(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and "chip" not in re.compile(pattern).groupindex:
                raise ValueError("needs a group named chip, as in (?P<chip>[^/]+)")
        except re.error as error:
            raise ValueError(f"is not a regular expression: {error}") from error
        return pattern

    def required_dir(self) -> Path:
        if self.dir is None:
            raise SettingsError("capture.dir: name the capture folder, in the settings or as in `pitwatch run DIR`")
        return self.dir


class BurstSettings(Section):
    quiet_seconds: float = Field(default=30, gt=0)
    min_good_frames: int = Field(default=3, ge=0)
    min_frames: int = Field(default=20, ge=1)


class PitSettings(Section):
    """The radii searched for."""

    min_radius_px: float = Field(default=RadiusRange().min_radius_px, ge=4)
    max_radius_px: float = Field(default=RadiusRange().max_radius_px, le=150)

    @property
    def radii(self) -> RadiusRange:
        return RadiusRange(self.min_radius_px, self.max_radius_px)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min_radius_px >= self.max_radius_px:
            raise ValueError("min_radius_px must be below max_radius_px")
        return self


class HistogramSettings(Section):
    """Applied to stored pits, so that a change needs no images."""

    polarity: Literal["auto", "white", "black", "all"] = "auto"
    bin_px: float = Field(default=0.5, ge=0.05)
    min_radius_px: float = Field(default=0, ge=0)
    max_radius_px: float | None = Field(default=None, gt=0)
    min_roundness: float = Field(default=0, ge=0, le=1)
    min_contrast: float = Field(default=0, ge=0, le=1)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.max_radius_px is not None and self.min_radius_px >= self.max_radius_px:
            raise ValueError("min_radius_px must be below max_radius_px")
        return self


class OpticsSettings(Section):
    um_per_px: float | None = Field(default=None, gt=0)


class EnoughSettings(Section):
    """When a chip needs no more bursts."""

    pits: int = Field(default=500, ge=1)
    frames: int = Field(default=10, ge=1)


class AlertSettings(Section):
    urls: list[SecretStr] = []
    min_free_disk_gb: float = Field(default=1, ge=0)
    behind_seconds: float = Field(default=60, gt=0)


class WorkerSettings(Section):
    count: int = Field(default=2, ge=1, le=64)
    deadline_seconds: float = Field(default=60, gt=0)


class WebSettings(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=8039, ge=0, le=65535)
    token: SecretStr | None = None
    allowed_hosts: list[str] = []


class StateSettings(Section):
    dir: Folder = Field(default_factory=lambda: platformdirs.user_data_path("pitwatch", appauthor=False))


class ModelSettings(Section):
    dir: Folder | None = None


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PITWATCH_", env_nested_delimiter="__", extra="forbid", frozen=True)

    capture: CaptureSettings = CaptureSettings()
    burst: BurstSettings = BurstSettings()
    pits: PitSettings = PitSettings()
    histogram: HistogramSettings = HistogramSettings()
    optics: OpticsSettings = OpticsSettings()
    enough: EnoughSettings = EnoughSettings()
    alerts: AlertSettings = AlertSettings()
    workers: WorkerSettings = WorkerSettings()
    web: WebSettings = WebSettings()
    state: StateSettings = Field(default_factory=StateSettings)
    model: ModelSettings = ModelSettings()


def load_settings(
    file: Path | None = None,
    *,
    capture_dir: Path | None = None,
    state: Path | None = None,
    model: Path | None = None,
    port: int | None = None,
) -> Settings:
    """The keywords are the command line's options."""
    overrides = {
        "capture": {"dir": capture_dir},
        "state": {"dir": state},
        "model": {"dir": model},
        "web": {"port": port},
    }
    known = tuple(f"PITWATCH_{section.upper()}__" for section in Settings.model_fields)
    for name in map(str.upper, os.environ):
        if name.startswith("PITWATCH_") and not name.startswith(known) and _resembles_setting(name):
            raise SettingsError(f"{name}: there is no such setting. They are named as in PITWATCH_BURST__MIN_FRAMES")
    try:
        values = _read(file) if file else {}
        for layer in (EnvSettingsSource(Settings)(), overrides):
            for name, section in layer.items():
                if isinstance(section, dict) and isinstance(values.get(name, {}), dict):
                    given = {key: value for key, value in section.items() if value is not None}
                    values[name] = values.get(name, {}) | given
        return Settings(**values)
    except EnvironmentValueError as error:
        raise SettingsError(str(error)) from error
    except ValidationError as error:
        raise SettingsError("\n".join(_explain(mistake) for mistake in error.errors())) from error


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
    message = "there is no such setting" if mistake["type"] == "extra_forbidden" else mistake["msg"]
    return f"{'.'.join(map(str, mistake['loc']))}: {message.removeprefix('Value error, ')}"
