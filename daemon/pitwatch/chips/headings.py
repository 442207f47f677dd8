"""What the columns of a table of chips may be called, in English and in Spanish."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

from pydantic import PositiveFloat

from pitwatch.chips.sheets import TableError, text_of
from pitwatch.physics.specimen import ChipDetails


class TableDetails(ChipDetails):
    """What a row may say about its chip."""

    um_per_px: PositiveFloat | None = None


class Unit(NamedTuple):
    in_heading: tuple[str, ...]  # "" where it goes without saying
    in_cell: str  # a regular expression
    per_standard: int = 1  # how many make the column's own unit


class Column(NamedTuple):
    name: str
    unit: Unit | None = None  # None for text


def _takes(name: str, *kinds: type) -> bool:
    annotation = TableDetails.model_fields[name].annotation
    return any(kind in kinds for each in get_args(annotation) or [annotation] for kind in get_args(each) or [each])


NUMBERS = [name for name in TableDetails.model_fields if _takes(name, float, int)]
TEXTS = ["chip", "series", "role", *(name for name in TableDetails.model_fields if _takes(name, str))]

_MICRONS = Unit(("um", "micron", "microns", "micras"), "um|μm")
_UNITS = {
    "energy_mev": [Unit(("mev", ""), "mev"), Unit(("kev",), "kev", 1000)],
    "absorber_al_um": [_MICRONS],
    "absorber_tolerance_um": [_MICRONS],
    "etch_hours": [Unit(("h", "hours", "horas"), "h|hours|horas"), Unit(("min", "minutes", "minutos"), "min", 60)],
    "etch_celsius": [Unit(("c", "oc", "celsius", ""), "[°o]? ?c")],
    "etch_molarity": [Unit(("m", "n", "mol_l"), "m|n|mol/l")],
    "um_per_px": [Unit(("um_px", "um_pixel", "um_per_px", "um_per_pixel", "um_por_pixel"), "[uμ]m/(?:px|pixel)")],
}
_ETCHING = ("ataque", "revelado", "grabado", "etching")
_OTHER_NAMES = {
    "chip": ["chip_id", "id_chip", "chip_name", "nombre_chip", "detector", "muestra", "sample"],
    "series": ["serie"],
    "role": ["rol", "papel", "funcion", "uso", "tipo", "type"],
    "note": ["notes", "nota", "notas", "comment", "comments", "comentario", "comentarios", "observaciones"],
    "excluded_because": ["motivo_exclusion", "excluido_por"],
    "energy_mev": ["energy", "e", "beam_energy", "proton_energy", "energia", "energia_haz", "energia_protones"],
    "absorber_al_um": [
        f"{what}{metal}"
        for what in ("", "absorber_", "foil_", "absorbente_", "absorbedor_", "filtro_", "lamina_", "espesor_")
        for metal in ("al", "aluminium", "aluminum", "aluminio")
    ],
    "absorber_tolerance_um": ["absorber_tolerance", "tolerancia", "tolerancia_absorbente", "tolerancia_absorbedor"],
    "etch_hours": ["etch", "etch_time", "etching_time", *_ETCHING, *(f"tiempo_{each}" for each in _ETCHING)],
    "etch_celsius": ["etch_temperature", "etch_temp", "temperatura", *(f"temperatura_{each}" for each in _ETCHING)],
    "etch_molarity": ["etch_molarity", "molarity", "molaridad", "concentracion", "concentracion_naoh", "naoh"],
    "um_per_px": ["", "scale", "escala"],
}
_WITH_THEIR_UNIT = {"molarity": "etch_molarity", "molaridad": "etch_molarity"} | {
    f"horas_{each}": "etch_hours" for each in _ETCHING
}
_FILLER_WORDS = {"de", "del", "en", "la", "los", "of", "in"}
_ABSORBER_WORDS = re.compile("absor|alumin|foil|filt|lamina|espesor|(^|_)al(_|$)")


def _spellings() -> dict[str, Column]:
    spellings = {other: Column(name) for name in TEXTS for other in (name, *_OTHER_NAMES.get(name, []))}
    for name, units in _UNITS.items():
        for other in _OTHER_NAMES[name]:
            spellings |= {
                f"{other}_{word}".strip("_"): Column(name, unit) for unit in units for word in unit.in_heading
            }
    del spellings["e"]  # an energy only with its unit
    for spelling, name in ({name: name for name in NUMBERS} | _WITH_THEIR_UNIT).items():
        spellings[spelling] = Column(name, _UNITS[name][0] if name in _UNITS else Unit((), name.rpartition("_")[2]))
    return spellings


_SPELLINGS = _spellings()


def plain(cell: Any) -> str:
    """Its words in lower case, without accents or fillers, joined by underscores."""
    decomposed = unicodedata.normalize("NFKD", text_of(cell)[:200]).casefold().replace("μ", "u")
    words = re.findall(r"[^\W_]+", "".join(each for each in decomposed if each.isascii() or each.isalpha()))
    return "_".join(word for word in words if word not in _FILLER_WORDS)


def names_in(cells: Sequence[Any]) -> set[str]:
    """The columns that a row names."""
    return {_SPELLINGS[heading].name for heading in map(plain, cells) if heading in _SPELLINGS}


def columns_of(headings: Sequence[str], row: int) -> dict[int, Column]:
    """The columns that are understood, by position. Beside a column's own name, its other names are passed over."""
    columns: dict[int, Column] = {}
    for position, heading in enumerate(headings):
        column = _SPELLINGS.get(heading)
        if column is None or (heading != column.name and column.name in headings):
            continue
        if column.name in {each.name for each in columns.values()}:
            raise TableError(f"Row {row}: the column {column.name} appears twice.")
        columns[position] = column
    return columns


def perhaps_meant(heading: str, found: set[str], holds_numbers: bool) -> str | None:
    """The missing column that an unknown heading looks like. Passing over an absorber would shift every energy."""
    missing = {
        spelling: column.name
        for spelling, column in _SPELLINGS.items()
        if column.name not in found and (holds_numbers or column.unit is None)
    }
    if close := difflib.get_close_matches(heading, missing, 1, 0.85):
        return missing[close[0]]
    if not holds_numbers:
        return None
    if "absorber_al_um" not in found and _ABSORBER_WORDS.search(heading):
        return "absorber_al_um"
    if not found & {"energy_mev", "role"} and re.search("(^|_)[kmg]?ev$", heading):
        return "energy_mev"
    lacking_unit = [name for name in _UNITS if name not in found and heading in _OTHER_NAMES[name]]
    return lacking_unit[0] if lacking_unit else None
