"""A file's way in, from a hint that it changed to its frames in their bursts and chips.

`intake` waits for it and has it read by the `pool`. The `recorder` stores the result, `recognising` what is known
already. Once moved files have come to rest, `regrouping` lets bursts and chips follow them.
"""

from pitwatch.pipeline.pool import WorkerPool
from pitwatch.pipeline.recorder import Recorder
from pitwatch.worker.jobs import AnalyseFile, MakePreview, MeasureAccepted, WorkerError, WorkerStartError

__all__ = ["AnalyseFile", "MakePreview", "MeasureAccepted", "Recorder", "WorkerError", "WorkerPool", "WorkerStartError"]
