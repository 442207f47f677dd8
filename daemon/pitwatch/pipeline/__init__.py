"""One file to one result, in worker processes; and that result into the store."""

from pitwatch.pipeline.jobs import AnalyseFile, MakePreview, MeasureAccepted
from pitwatch.pipeline.pool import WorkerError, WorkerPool, WorkerStartError
from pitwatch.pipeline.recorder import Recorder

__all__ = ["AnalyseFile", "MakePreview", "MeasureAccepted", "Recorder", "WorkerError", "WorkerPool", "WorkerStartError"]
