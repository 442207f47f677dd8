"""The history of changes, and undoing them."""

from typing import Annotated

from fastapi import APIRouter, Body, Query

from pitwatch.chips import corrections
from pitwatch.store import history, transaction
from pitwatch.store.history import EditKind
from pitwatch.web.common import Browser, Db, RowId
from pitwatch.web.models import Changed, EditBrief, Model

router = APIRouter(prefix="/api/edits")


class EditRecord(EditBrief):
    made_at: float
    undone_at: float | None
    can_be_undone: bool  # false also for a kind of change that never can
    own: bool  # it came from the browser that is asking


class History(Model):
    edits: list[EditRecord]


@router.get("")
def list_edits(
    db: Db,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 200,
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    browser: Browser = None,
) -> History:
    """Newest first. For more, pass the last one's id as `before`."""
    return History(
        edits=[
            EditRecord(
                id=edit.id,
                description=edit.description,
                made_at=edit.made_at,
                undone_at=edit.undone_at,
                can_be_undone=edit.undone_at is None and edit.kind is not EditKind.FINAL,
                own=browser is not None and edit.browser == browser,
            )
            for edit in history.newest_first(db, limit, before)
        ]
    )


@router.post("/{edit_id}/undo")
def undo(
    db: Db, edit_id: RowId, out_of_turn: Annotated[bool, Body(embed=True)] = False, browser: Browser = None
) -> Changed:
    """Only the latest change, unless `out_of_turn`. It is refused if a later change depends on this one."""
    with transaction(db):
        corrections.undo(db, edit_id, browser, out_of_turn=out_of_turn)
        return Changed.by(history.latest(db, browser))
