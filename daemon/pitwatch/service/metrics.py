"""Prometheus metrics. Labels come from fixed sets, but for the few most recent chips."""

from collections.abc import Callable, Iterator
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from pitwatch.alerts import Kind
from pitwatch.chips import Summaries
from pitwatch.records import FileResult, Verdict, usable
from pitwatch.store import Database, alerts, bursts, connect, frames
from pitwatch.web import Pulse

_RECENT_CHIPS = 8
_STAGES = ("read", "decode", "analyse", "store")
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics(Collector):
    def __init__(self, state: Path, summaries: Summaries, pulse: Callable[[], Pulse], db: Database) -> None:
        self._state, self._summaries, self._pulse = state, summaries, pulse
        # Counting on from the stored totals keeps them from falling at a restart.
        self._frames = dict.fromkeys(Verdict, 0) | frames.totals_read(db)
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self._pits = Counter("pitwatch_pits", "Pits measured, repeated views included.", registry=self.registry)
        self._stages = Histogram(
            "pitwatch_stage_seconds", "Time a file spends in each stage.", ["stage"], buckets=_SECONDS,
            registry=self.registry,
        )  # fmt: skip
        self._latency = Histogram(
            "pitwatch_latency_seconds", "From a file's last write to its stored result.", buckets=_SECONDS,
            registry=self.registry,
        )  # fmt: skip
        for stage in _STAGES:
            self._stages.labels(stage)

    def observe(self, result: FileResult, latency_seconds: float | None) -> None:
        for reading in result.readings:
            self._frames[reading.verdict] += 1
            self._pits.inc(int(usable(reading.pits).sum()))
        for stage, seconds in result.stage_seconds.items():
            self._stages.labels(stage).observe(seconds)
        if latency_seconds is not None:
            self._latency.observe(latency_seconds)

    def collect(self) -> Iterator[Metric]:
        read = CounterMetricFamily("pitwatch_frames", "Frames read, by the machine's verdict.", labels=["verdict"])
        for verdict, count in self._frames.items():
            read.add_metric([verdict], count)
        yield read
        pulse = self._pulse()
        info = GaugeMetricFamily("pitwatch_build_info", "The program and model in use.", labels=["version", "model"])
        info.add_metric([version("pitwatch"), pulse.model], 1)
        yield info
        yield GaugeMetricFamily("pitwatch_healthy", "1 when frames can be processed.", pulse.problem is None)
        yield GaugeMetricFamily("pitwatch_waiting_files", "Files that have no result yet.", pulse.waiting)
        with closing(connect(self._state)) as db:
            yield from _burst_metrics(db)
            yield from self._chip_metrics(db)
            active = alerts.unacknowledged_counts(db)
            about = "Active alerts that nobody has acknowledged."
            yield _gauge("pitwatch_alerts_active", about, "kind", {kind: active.get(kind, 0) for kind in Kind})
            pending = alerts.pending_count(db)
            yield GaugeMetricFamily("pitwatch_notifications_pending", "Notifications not yet delivered.", pending)

    def _chip_metrics(self, db: Database) -> Iterator[Metric]:
        recent = self._summaries.all(db, _RECENT_CHIPS)
        for name, key, about in (
            ("pitwatch_chip_pits", "pits", "Distinct pits in a recent chip's histogram."),
            ("pitwatch_chip_mean_radius_pixels", "mean_radius_px", "A recent chip's mean radius."),
        ):
            yield _gauge(
                name, about, "chip", {chip.id: value for chip in recent if (value := getattr(chip, key)) is not None}
            )


def _burst_metrics(db: Database) -> Iterator[Metric]:
    if newest := bursts.latest(db):
        about = "When the last frame was stored."
        yield GaugeMetricFamily("pitwatch_last_frame_timestamp_seconds", about, newest.last_frame_at)
    if ended := bursts.latest(db, ended_only=True):
        counts = frames.counts(db, ended.id)
        about = "Frames in the last finished burst."
        yield _gauge("pitwatch_last_burst_frames", about, "verdict", {verdict: counts[verdict] for verdict in Verdict})
        share = counts[Verdict.GOOD] / max(counts.total(), 1)
        yield GaugeMetricFamily("pitwatch_last_burst_yield_ratio", "The share of them that are good.", share)


def _gauge(name: str, about: str, label: str, values: dict[str, float]) -> Metric:
    family = GaugeMetricFamily(name, about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
