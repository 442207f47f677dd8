import pytest

from pitwatch.capture import place_of
from pitwatch.records import Place


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("series1/chip07/burst2/0042.png", ("series1", "series1/chip07", "burst2")),
        ("2027/s/c/Ráfaga 3/1.png", ("2027/s", "2027/s/c", "Ráfaga 3")),
        ("c/RA\u0301FAGA 3/1.png", ("", "c", "RÁFAGA 3")),
        ("c/pass_01/1.png", ("", "c", "pass_01")),
        ("c/SCAN-4/1.png", ("", "c", "SCAN-4")),
        ("c/focus5/1.png", ("", "c", "focus5")),
        ("focus/FOCUS_5.bmp", ("", "focus", None)),
        ("s/bypass2/1.png", ("s", "s/bypass2", None)),
        ("chip07_0042.png", ("", "chip07", None)),
        ("radon (913).jpg", ("", "radon", None)),
        ("0042.png", ("", "captures", None)),
        ("snapshot.png", ("", "captures", None)),
        ("burst1/0042.png", ("", "captures", "burst1")),
        ("s/c/toma 2/1.png", ("s", "s/c", "toma 2")),
        ("serie2/chip3/1/Image0001.tif", ("serie2", "serie2/chip3", "1")),
        ("Muestra B/02/1.tif", ("", "Muestra B", "02")),
        ("serie2/1/Image0001.tif", ("serie2", "serie2/1", None)),
        ("chips/1/1.tif", ("chips", "chips/1", None)),
        ("CR-39/1/1.tif", ("CR-39", "CR-39/1", None)),
        ("chipA/Pos0/img_channel000_position000_time000000000_z000.tif", ("", "chipA", None)),
        ("c/burst2/1-Pos003_004/1.tif", ("", "c", "burst2")),
    ],
)
def test_folder_rules(path, expected):
    assert place_of(path, "captures") == Place(*expected)


@pytest.mark.parametrize(
    ("name", "chip"),
    [
        ("chip07_2027-01-04_16-10-58.tif", "chip07"),
        ("chip_007_20270104T161058.123.tif", "chip_007"),
        ("A_12 04.01.2027 16.10.58.png", "A_12"),
        ("2027-01-04_16-10-58_chip07.tif", "chip07"),
        ("chip07_0042_20270104_161058.tif", "chip07"),
        ("chip07_1042_20270104_161058.tif", "chip07"),
        ("chip07_16-10-58.tif", "chip07"),
        ("20270104_161058.png", "captures"),
        ("chip10_0001_ch00.tif", "chip10"),
        ("chip10_7_ch00.tif", "chip10"),
        ("chip_10_ch00.tif", "chip_10"),
        ("A7_z03_RAW_ch01.tif", "A7"),
        ("A01_s12_w1.tif", "A01"),
        ("chipA_MMStack_Pos2.ome.tif", "chipA"),
        ("chipA_1_MMStack_2-Pos000_001.ome.tif", "chipA_1"),
        ("chip7_Pos3_0001.tif", "chip7"),
        ("chip7_x120_y-40.tif", "chip7"),
        ("img_channel000_position000_time000000002_z000.tif", "img"),
        # Parts that may name the chip stay.
        ("ch07_0042.png", "ch07"),
        ("may_s3_0042.png", "may_s3"),
        ("may_ch3_0042.png", "may_ch3"),
        ("shot_20270104_0042.png", "shot_20270104"),
        ("shot_20270104_12.png", "shot_20270104"),
        ("1.5MeV_0042.png", "1.5MeV"),
    ],
)
def test_time_position_and_channel_are_not_part_of_a_chips_name(name, chip):
    assert place_of(name, "captures").chip == chip


def test_a_pattern_replaces_the_rules_where_it_matches():
    pattern = r"(?:(?P<series>\w+)-)?(?P<chip>c\d+)-(?P<burst>\d+)_"
    assert place_of("x/may-c7-2_001.png", "captures", pattern) == Place("may", "may/c7", "2")
    assert place_of("c7-2_001.png", "captures", pattern) == Place("", "c7", "2")
    assert place_of("other/1.png", "captures", pattern) == Place("", "other", None)
