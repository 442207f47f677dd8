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
    ],
)
def test_folder_rules(path, expected):
    assert place_of(path, "captures") == Place(*expected)


def test_a_pattern_replaces_the_rules_where_it_matches():
    pattern = r"(?:(?P<series>\w+)-)?(?P<chip>c\d+)-(?P<burst>\d+)_"
    assert place_of("x/may-c7-2_001.png", "captures", pattern) == Place("may", "may/c7", "2")
    assert place_of("c7-2_001.png", "captures", pattern) == Place("", "c7", "2")
    assert place_of("other/1.png", "captures", pattern) == Place("", "other", None)
