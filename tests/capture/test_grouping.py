import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.capture import CaptureFolder, PassedOver, place_of
from pitwatch.capture.grouping import doubt_about, parts_of, pattern_from
from pitwatch.records import Place
from tests.scenes import save


@pytest.mark.parametrize(
    ("sample", "chip", "burst", "other", "expected"),
    [
        ("may/A7/1/im.tif", ["A7"], ["1"], "june/B 2/12/x/y.tif", ("june", "june/B 2", "12")),
        ("A7/left/im.tif", ["A7"], [], "A8/right/im.tif", ("", "A8", None)),
        ("im_04_A7_b1.tif", ["A7"], ["b1"], "im_05_B12_b2.tif", ("", "B12", "b2")),
        ("s/chip_7_04.tif", ["chip", "7"], [], "t/chip_12_05.tif", ("t", "t/chip_12", None)),
        ("day1/A7/im.tif", ["A7"], ["day1"], "day2/A7/im.tif", ("", "A7", "day2")),
        ("s/b1/(A7) 04.tif", ["A7"], ["b1"], "s/b2/(A8) 05.tif", ("s", "s/A8", "b2")),
        ("s/A7/b1_04.tif", ["A7"], ["b1"], "s/A8/b2_05.tif", ("s", "s/A8", "b2")),
        ("im_A7.tif", ["A7"], [], "other/layout/1.tif", ("other", "other/layout", None)),
    ],
)
def test_pointing_at_one_path_groups_those_like_it(sample, chip, burst, other, expected):
    position = parts_of(sample).index
    pattern = pattern_from(sample, list(map(position, chip)), list(map(position, burst)))
    assert place_of(other, "captures", pattern) == Place(*expected)


_NAME = st.text("aZ9é[*+\\", min_size=1, max_size=4)


@given(st.lists(_NAME, max_size=3), st.lists(_NAME, min_size=2, max_size=4), st.data())
def test_the_parts_pointed_at_become_the_chip_and_the_burst(folders, words, data):
    path, parts = "/".join([*folders, "_".join(words) + ".png"]), folders + words
    chip, burst = data.draw(st.permutations(range(len(parts))))[:2]
    place = place_of(path, "captures", pattern_from(path, [chip], [burst]))
    assert (place.chip.split("/")[-1], place.burst) == (parts[chip], parts[burst])


@pytest.mark.parametrize(("chip", "burst"), [([], [1]), ([0], [0]), ([0, 2], []), ([9], []), ([-1], [])])
def test_a_choice_that_makes_no_sense_is_refused(chip, burst):
    with pytest.raises(ValueError, match="chip"):
        pattern_from("a/b/c_1.png", chip, burst)


def test_a_scattered_chip_is_doubted_and_a_tidy_series_is_not():
    assert "3 of 4 chips have only one frame" in doubt_about({"a1": 1, "a2": 1, "a3": 1, "b": 140}, True)
    bursts = dict.fromkeys(["A7/1", "A7/2", "A8/1"], 140)
    assert "may be bursts" in doubt_about(bursts, False)
    assert doubt_about(bursts, True) is None
    assert doubt_about({f"{series}/{chip}": 140 for series in "ab" for chip in range(12)} | {"test": 1}, False) is None


def test_a_file_servers_own_folders_and_thumbnails_are_not_frames(tmp_path):
    frames = ["#3/1.png", "@home/1.png", "c/A01_s1.tif", "c/thumb_1.png"]
    litter = ["#recycle/c/1.png", "c/@eaDir/1.png", "@Recently-Snapshot/1.png", "$Recycle.Bin/1.png", "c/Thumbs/1.png"]
    litter += ["c/A01_s1_thumb.tif", "c/A01_s1_Thumb_8F3A.tif"]
    for name in frames + litter:
        save(tmp_path / name, b"")
    folder = CaptureFolder(tmp_path)
    assert sorted(path.decode() for path, *_ in folder.walk(PassedOver())) == frames
    assert [name for name in frames + litter if folder.frame_path(str(tmp_path / name))] == frames
