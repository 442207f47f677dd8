"""Tables as labs write them. What an import does to the chips is tested beside this."""

import io
import tracemalloc

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font

from pitwatch.chips.importing import import_table
from pitwatch.chips.table import TableError, read_table
from pitwatch.chips.template import template_xlsx
from tests.running import pitwatch


def read(content):
    entries, passed_over = read_table(content if isinstance(content, bytes) else content.encode())
    return {entry.chip: entry.details for entry in entries}, passed_over


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    "table",
    [
        "Serie;Chip;Energía (MeV);Absorbente de Al (µm);Tiempo de ataque (h);Temperatura (ºC);Molaridad;"
        "Escala (µm/px);Tipo;Observaciones\ns;c;1,6;10;4,5;90;6,25;0,35;Calibración;bien",
        "series,Detector,Beam energy [keV],Aluminium (um),Etch time (min),etch_celsius,NaOH (M),µm/px,role,Notes\n"
        "s,c,1600,10,270,90,6.25,0.35,calibration,bien",
    ],
)
def test_headings_may_be_spanish_and_carry_their_units(table):
    etch = {"etch_hours": 4.5, "etch_celsius": 90, "etch_molarity": 6.25}
    beam = {"energy_mev": 1.6, "absorber_al_um": 10, "role": "calibration"}
    assert read(table) == ({"s/c": beam | etch | {"um_per_px": 0.35, "note": "bien"}}, [])


def test_unknown_columns_are_passed_over_and_named():
    table = "chip,energy_mev,etch_date,etch_batch,type,energy_spread,note,comments\nc,2,2026-03-01,7,TASTRAK,0.1,a,b"
    others = ["etch_date", "etch_batch", "type", "energy_spread", "comments"]
    assert read(table) == ({"c": {"energy_mev": 2, "note": "a"}}, others)


def test_shots_need_no_energy_and_an_empty_scale_clears_nothing():
    table = "chip,role,Laser energy (J),um_per_px\na,shot,3.2,0.5\nb,blank,,"
    assert read(table) == ({"a": {"role": "shot", "um_per_px": 0.5}, "b": {"role": "blank"}}, ["laser_energy_j"])


def test_a_unit_in_another_script_is_not_taken_for_mev():
    assert read("chip,role,Energy (кэВ)\na,calibration,9") == ({"a": {"role": "calibration"}}, ["energy_кэв"])


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ('chip,energy_mev,note\na,1,ok\nb,2,"cracked\nc,3,\nd,4,', "Row 3 opens a quote"),
        ('chip,energy_mev,note\na,1,"cracked', "Row 2 opens a quote"),
        ('chip;energy_mev;note\na;1;"cracked\nb;2\nc;3;"fine"\nd;4;', "Row 2 opens a quote"),
        ("chip,role\na,выстрел", "Row 2, role: .* not 'выстрел'"),
        ('chip,role,note\na,shot,"cracked\nb,shot,5"\n', "Row 2 opens a quote"),
        ('chip,energy_mev,note\na,1,"' + "b,2,\n" * 40_000, "Row 2 opens a quote"),
        ("chip,energy_mev,absorber_al_um\na,1.2,\nb,1,6,", "Row 3 has more cells than the header: 1,6 could be"),
        ("chip,energy_mev,absorber_al_um\na,1.2\nb,1,6", "Row 3: 1,6 could be"),
        ("chip,energy_mev,absorber_al_um\na,2\nb,1,50", "Row 3: 1,50 could be"),
        ("chip,energy_mev,absorber_al_um,note\na,1,6\nb,2,4", "Row 2: 1,6 could be"),
        ("chip,energy_mev,absorber_al_um,note\na,2,10\nb,1,6,10", "Row 3: 1,6 could be"),
        ("chip,energy_mev,operator\na,2\nb,1,6", "Row 3: 1,6 could be"),
        ("chip,energy_mev,Absorbente (mm)\na,1,0.01", "Is it absorber_al_um"),
        ("chip,energy_mev,Mylar foil\na,1,12 µm", "Is it absorber_al_um"),
        ("chip,energy_mev,etch_time\na,1,240", "Is it etch_hours"),
        ("chip,enrgy_mev\na,1", "Is it energy_mev"),
        ("chip,Ep (MeV),note\na,1,", "Is it energy_mev"),
        ("chip,Energía (MeV),Energy (keV)\na,1,1000", "twice"),
        ("chip,Energy (keV)\na,1.200", "thousands"),
        ("chip,operator\na,Ana", "no column gives a detail"),
        ("chip,um_per_px\na,0", "Row 2, um_per_px"),
        ("chip,role\n" + "a,shot\n" * 20_010, "limit of 20000 rows"),
    ],
    ids=lambda text: text[:60],
)
def test_a_table_that_could_be_misread_is_refused_with_its_row(table, named):
    with pytest.raises(TableError, match=named):
        read(table)


@pytest.mark.parametrize(
    "table",
    [
        "chip,energy_mev,absorber_al_um\na,1,10\nb,2,",
        "chip,energy_mev,absorber_al_um\na,1,10\nb,2.0",
        "chip,energy_mev,absorber_al_um,etch_hours,note\na,1,10,4,good\nb,2",
        'chip,energy_mev,absorber_al_um,note\na,1,10,"two lines,\nwith a comma, and a 5"" mark"\nb,2,,3" wide',
    ],
)
def test_whole_numbers_and_quotes_that_leave_no_doubt_are_read(table):
    chips, _ = read(table)
    assert [(each["energy_mev"], each["absorber_al_um"]) for each in chips.values()] == [(1, 10), (2, None)]


def test_a_cell_merged_over_several_chips_holds_for_each():
    book = book_of(["chip", "energy_mev", "absorber_al_um"], ["a", 1, 10], ["b", 1.1], ["c", 2])
    book.active.merge_cells("C2:C3")
    assert [each["absorber_al_um"] for each in read(saved(book))[0].values()] == [10, 10, None]


def test_a_workbook_formatted_to_its_last_row_takes_little_memory():
    book = book_of(["chip", "energy_mev"], ["a", 1])
    for sheet in (book.active, book.create_sheet(), book.create_sheet()):
        sheet["XFD1048576"].font = Font(bold=True)
    content = saved(book)
    tracemalloc.start()
    try:
        assert read(content) == ({"a": {"energy_mev": 1}}, [])
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


@given(
    st.sampled_from(["s/c1", "=1+1", "007", "cámara 1"]), st.floats(0.001, 100), st.sampled_from([None, "=A1", "1,5"])
)
def test_the_template_reads_back_as_the_details_that_it_was_given(chip, energy, note):
    details = {"role": "shot", "energy_mev": energy, "um_per_px": 0.25, "note": note}
    content = template_xlsx({chip: details})
    chips, passed_over = read(content)
    assert not passed_over
    assert {name: value for name, value in chips[chip].items() if value or name == "note"} == pytest.approx(details)
    assert "f" not in {cell.data_type for cell in openpyxl.load_workbook(io.BytesIO(content)).active[2]}


def test_the_template_of_a_lab_imports_as_no_change(lab, tmp_path):
    lab.burst("s/a/burst1")
    lab.describe("s/a", energy_mev=1.5, note="=cracked", um_per_px=0.3)
    import_table(lab.db, b"chip,role\nlater/b,shot")
    file = tmp_path / "chips.xlsx"
    assert pitwatch("chips", "template", file, "--state", lab.state).returncode == 0
    assert [*read(file.read_bytes())[0]] == ["later/b", "s/a"]
    assert import_table(lab.db, file.read_bytes()).edit is None
    assert "exists" in pitwatch("chips", "template", file, "--state", lab.state).stderr


def test_the_page_offers_the_template(service):
    service.start().http.post("/api/chips/import", content=b"chip,role\nlater/b,shot").raise_for_status()
    assert read(service.http.get("/api/chips/template.xlsx").content)[0]["later/b"]["role"] == "shot"
