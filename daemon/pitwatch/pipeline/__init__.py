"""One file to one result, in worker processes; and that result into the store."""

from pitwatch.pipeline.pool import WorkerPool
from pitwatch.pipeline.recorder import Recorder
from pitwatch.worker.jobs import AnalyseFile, MakePreview, MeasureAccepted, WorkerError, WorkerStartError

__all__ = ["AnalyseFile", "MakePreview", "MeasureAccepted", "Recorder", "WorkerError", "WorkerPool", "WorkerStartError"]
