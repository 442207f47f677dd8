"""Whether the model suits this microscope, going by its own doubts and by people's corrections."""

from pitwatch.store import Database, frames

REVIEWS_TO_TRUST_MODEL = 30
_UNCERTAIN_BELOW = 0.7
_LATEST_FRAMES, _LEAST_FRAMES, _OFTEN_UNCERTAIN = 500, 100, 0.15
# The review queue serves the doubtful frames first, so even a sound model has some of them corrected.
_LEAST_CORRECTED, _OFTEN_CORRECTED = 8, 0.2


def retraining_advice(db: Database, analysis: str) -> str | None:
    """Only what the model in use has read counts, so that the advice goes once it has been followed."""
    corrected, reviewed = frames.correction_counts(db, analysis)
    if corrected >= max(_LEAST_CORRECTED, _OFTEN_CORRECTED * reviewed):
        return f"The model is often corrected on this microscope: {corrected} of {reviewed} reviewed frames."
    uncertain, read = frames.doubt_counts(db, analysis, _UNCERTAIN_BELOW, _LATEST_FRAMES)
    if read >= _LEAST_FRAMES and uncertain >= _OFTEN_UNCERTAIN * read:
        return f"The model is often uncertain on this microscope: {uncertain} of the last {read} frames."
    return None
