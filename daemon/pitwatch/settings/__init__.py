"""The settings, where they come from, and those that the page saves."""

from pitwatch.settings.sections import (
    AlertSettings,
    BurstSettings,
    CaptureSettings,
    EnoughSettings,
    HistogramSettings,
    ModelSettings,
    OpticsSettings,
    PitSettings,
    Settings,
    SettingsError,
    StateSettings,
    WebSettings,
    WorkerSettings,
)
from pitwatch.settings.sources import Sources, load_settings

__all__ = [
    "AlertSettings",
    "BurstSettings",
    "CaptureSettings",
    "EnoughSettings",
    "HistogramSettings",
    "ModelSettings",
    "OpticsSettings",
    "PitSettings",
    "Settings",
    "SettingsError",
    "Sources",
    "StateSettings",
    "WebSettings",
    "WorkerSettings",
    "load_settings",
]
