"""Every setting, with its default and its limits."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from pitwatch.records import RadiusRange

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class SettingsError(Exception):
    """A mistake in the settings; the message names the key."""

    def __init__(self, message: str, mistakes: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.mistakes = mistakes or {}  # by key, for a form that has labels of its own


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

    min_radius_px: float = Field(default=RadiusRange().min_radius_px, ge=3)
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

    polarity: Literal["auto", "published", "white", "black", "all"] = "auto"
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
