"""Entering chips' details, by hand or from the lab's table."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import PositiveFloat

from pitwatch.chips import details, importing, template
from pitwatch.chips.details import Difference
from pitwatch.chips.importing import Choice
from pitwatch.chips.table import MOST_BYTES
from pitwatch.physics.specimen import ChipDetails
from pitwatch.store import chips, transaction
from pitwatch.web.common import Browser, Chip, Db, attachment
from pitwatch.web.models import Changed, Model

router = APIRouter(prefix="/api")


class DetailsChange(ChipDetails):
    um_per_px: PositiveFloat | None = None


class TableImported(Changed):
    report: str


class Conflict(Model):
    """Nothing was changed. The same request succeeds with one of the choices."""

    detail: str
    differences: list[Difference]
    choices: list[str]


async def _upload(request: Request) -> bytes:
    content = bytearray()
    async for piece in request.stream():
        content += piece
        if len(content) > MOST_BYTES:
            raise HTTPException(413, "The file is larger than the limit of 5 MB.")
    return bytes(content)


Upload = Annotated[bytes, Depends(_upload)]


@router.post("/chip/details")
def set_details(db: Db, chip: Chip, change: DetailsChange, browser: Browser = None) -> Changed:
    """Only the details that the body names are changed."""
    with transaction(db):
        values = change.model_dump(exclude_unset=True)
        return Changed.by(details.set_details(db, chips.with_id(db, chip.id), values, browser))


@router.post("/chips/import", responses={409: {"model": Conflict}})
def import_table(db: Db, content: Upload, choice: Choice | None = None, browser: Browser = None) -> TableImported:
    """The body is the file itself."""
    return TableImported.model_validate(importing.import_table(db, content, choice, browser))


@router.get("/chips/template.xlsx", response_class=Response)
def table_template(db: Db) -> Response:
    """A table to fill in and import, with the chips and details that there are."""
    return attachment(template.template_of(db), "chips.xlsx")
