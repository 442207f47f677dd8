"""How people's verdicts compare with the machine's."""

from dataclasses import dataclass

from pitwatch.store import decisions
from pitwatch.store.database import Database
from pitwatch.store.decisions import Subject


@dataclass(frozen=True)
class Agreed:
    agreed: int
    reviewed: int


def agreement(db: Database, analysis: str, *, sampled: bool) -> Agreed:
    """Among the reviewed frames that this analysis read: those that were drawn at random, or all the others."""
    query = "SELECT id, verdict = machine_verdict FROM frames WHERE reviewed = 1 AND analysis = ? AND NOT set_aside"
    decided = decisions.about_all(db, Subject.FRAME)
    kept = [same for frame, same in db.execute(query, [analysis]) if decided[frame].get("sampled", False) == sampled]
    return Agreed(sum(kept), len(kept))
