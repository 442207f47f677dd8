import io
from contextlib import closing

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.chips.details import ConflictError
from pitwatch.chips.importing import import_table
from pitwatch.chips.table import TableError, read_table
from pitwatch.store import chips, connect, prepare

CLEAN = "chip,energy_mev,absorber_al_um,role,note\ns/c1,1.25,10,calibration,cámara\ns/c2,,,shot,\n"


def entries(content):
    found, _ = read_table(content if isinstance(content, bytes) else content.encode())
    return [(entry.chip, entry.details) for entry in found]


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


SPANISH = "Serie de enero; haz 2\r\n\r\nCHIP;Energy (MeV);Absorber Al (µm);Role;Note;\r\n;;;;\r\ns\\c1;1,25;10 µm;Calibración;cámara;\r\ns/c2;;-;SHOT\r\n\r\n"  # noqa: E501


@pytest.mark.parametrize(
    "content",
    [
        SPANISH.encode("utf-8-sig"),
        SPANISH.encode("cp1252"),
        CLEAN + "-----\nTotal,1.25,10\n",
        SPANISH.replace(";", "\t").encode("utf-16"),
        CLEAN.replace("1.25", '"1,25"').replace("\n", "\r"),
        workbook(
            ["Title"],
            [],
            CLEAN.splitlines()[0].split(","),
            ["s/c1", 1.25, "10", "calibration", "cámara"],
            ["s/c2", None, None, "shot"],
        ),
    ],
)
def test_a_table_as_the_lab_saves_it_reads_as_a_clean_one(content):
    assert entries(content) == entries(CLEAN)
    assert entries(CLEAN)[0][1] == {"energy_mev": 1.25, "absorber_al_um": 10, "role": "calibration", "note": "cámara"}


@given(st.decimals("0.001", 99, places=3))
def test_any_energy_survives_either_convention(energy):
    assert entries(f"chip,energy_mev\nc,{energy}")[0][1]["energy_mev"] == float(energy)
    assert entries(f"chip;energy_mev\nc;{energy}".replace(".", ","))[0][1]["energy_mev"] == float(energy)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("chip;energy_mev\na;0,5\nb;1.250", "Row 3, energy_mev: '1.250' could be"),
        ("chip,energy_mev\na,1,5", "Row 2 has more cells"),
        ("chip,energy_mev\na,800 keV", "Row 2, energy_mev"),
        ("chip,energy_mev\na,-1", "Row 2, energy_mev"),
        ("chip,energy_mev\n,1", "Row 2: the chip has no name"),
        ("chip,energy_mev,role\na,1,test", "Row 2, role"),
        ("chip,energy_mev,absorber\na,1,10", "Is it absorber_al_um"),
        ("chip,energy_mev,energy_mev\na,1,2", "twice"),
        ("name,energy\na,1", "No header row"),
        (workbook(["chip", "energy_mev"], ["a", "=1+1"]), "Row 2, energy_mev"),
        (b"PK\x03\x04broken", "cannot be read"),
    ],
)
def test_anything_ambiguous_names_its_row_and_cause(content, named):
    with pytest.raises(TableError, match=named):
        entries(content)


@pytest.fixture
def db(tmp_path):
    prepare(tmp_path)
    with closing(connect(tmp_path)) as connection:
        yield connection


def energies(db):
    return {chip.name: chip.details.get("energy_mev") for chip in chips.everything(db)}


def test_details_entered_first_go_to_the_first_chip_of_that_name_only(db):
    import_table(db, b"chip,energy_mev\nCHIP1,2")
    for series in ("january", "march"):
        chips.at_folder(db, f"{series}/chip1", series)
    assert energies(db) == {"january/chip1": 2, "march/chip1": None}


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("x,1\nX,2", "Rows 2 and 3"),
        ("x,1\nc,1", "Row 3: c could be"),
        ("x,1\nd,5", "1.0 would become 5"),
    ],
)
def test_a_doubtful_name_imports_nothing(db, rows, named):
    import_table(db, b"chip,energy_mev\na/c,1\nb/c,1\na/d,1")
    with pytest.raises((TableError, ConflictError), match=named):
        import_table(db, f"chip,energy_mev\n{rows}".encode())
    assert energies(db) == {"a/c": 1, "b/c": 1, "a/d": 1}
