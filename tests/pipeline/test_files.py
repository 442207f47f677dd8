"""Stacks, previews, second formats and reused names, with real images and a real daemon."""

import sys

import cv2
import numpy as np
import pytest
import tifffile

from pitwatch.fingerprints import completes, fingerprint_of, look_alike
from tests.running import eventually, pitwatch
from tests.scenes import encode, picture, save, scene


def halved(image):
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def test_fingerprints_tell_a_half_written_picture_and_a_preview_from_another_exposure():
    image, other = scene().image, scene(seed=1).image
    again = np.clip(image + np.random.default_rng(0).normal(0, 1, image.shape), 0, 255).astype(np.uint8)
    whole = fingerprint_of(image)
    for rows in (slice(0, None), slice(123, None), slice(None, 7), slice(None, 400)):
        unfinished = image.copy()
        unfinished[rows] = 0
        assert completes(whole, fingerprint_of(unfinished))
    assert not completes(whole, fingerprint_of(again))
    brighter = (255 * (image / 255) ** 0.6).astype(np.uint8)
    assert [look_alike(whole, fingerprint_of(each)) for each in (halved(image), brighter, other)] == [True, True, False]


@pytest.mark.parametrize("small_first", [True, False])
def test_previews_and_second_formats_count_once_at_full_size(service, small_first):
    service.start()
    verdicts = ["good", "good", "empty", "blurred"]
    for seed, verdict in enumerate(verdicts):
        image = scene(verdict, seed).image
        save(service.capture / f"alone/{seed}.png", encode(image) + b"another file")
        variants = {f"{seed}_preview.jpg": halved(image), f"small/{seed}.png": halved(image), f"{seed}.tif": image}
        for name, pixels in list((variants | {f"{seed}.png": image}).items())[:: 1 if small_first else -1]:
            save(service.capture / "c" / name, encode(pixels, name[-4:]))
            eventually(lambda name=name: f'"c/{name}"' in service.log)
    service.expect(good=4, empty=2, blurred=2)
    chips = service.chips()
    assert sorted(chips) == ["alone", "c"]
    assert all(chips["c"][figure] == chips["alone"][figure] for figure in ("frames", "histogram", "warnings"))
    assert chips["c"]["density"] == chips["alone"]["density"]

    (service.capture / "c").rename(service.capture / "d")
    eventually(lambda: sorted(service.chips()) == ["alone", "d"])
    service.expect(good=4, empty=2, blurred=2)
    assert service.chips()["d"]["histogram"] == chips["c"]["histogram"]


def test_only_the_new_pages_of_a_growing_stack_are_read(service):
    service.start()
    (service.capture / "c").mkdir()
    for pages in range(1, 5):
        tifffile.imwrite(service.capture / "c/stack1.tif", scene(seed=pages).image, append=True, metadata=None)
        if pages == 1:
            service.expect(good=1)
            service.post(f"/api/frames/{service.frames('c')[0]['id']}/review", verdict="mark")
            service.await_burst_end("c")
        service.expect(mark=1, **({"good": pages - 1} if pages > 1 else {}))
    assert [(frame["id"], frame["page"]) for frame in service.frames("c")] == [(1, 0), (2, 1), (3, 2), (4, 3)]
    assert (service.log.count('"event": "frame"'), service.alerts("overwritten")) == (4, [])
    assert service.http.get(service.frames("c")[0]["image"]).status_code == 200


def test_a_reserved_file_is_one_frame_but_each_exposure_under_its_name_is_another(service):
    service.start(burst__quiet_seconds=600)
    file = service.capture / "c/live.bmp"
    for count in (1, 2, 3):
        content = picture("good", count, ".bmp")
        save(file, content[: len(content) // 2].ljust(len(content), b"\0"))
        eventually(lambda count=count: sum((service.counts() or {}).values()) == count)
        with file.open("r+b") as stream:
            stream.write(content)
        service.expect(good=count)


def test_a_copy_that_is_read_half_made_leaves_no_second_chip(service):
    content = picture(suffix=".bmp")
    save(service.capture / "c/1.bmp", content)
    service.start().expect(good=1)
    copy = save(service.capture / "d/1.bmp", content[: len(content) // 2].ljust(len(content), b"\0"))
    eventually(lambda: len(service.chips()) == 2)
    save(copy, content)
    eventually(lambda: list(service.chips()) == ["c"])


def test_an_archive_that_is_converted_to_another_format_keeps_its_reviews(service):
    old = save(service.capture / "c/1.bmp", picture(suffix=".bmp"))
    service.start().expect(good=1)
    service.post(f"/api/frames/{service.frames('c')[0]['id']}/review", verdict="mark")
    service.stop()
    old.unlink()
    save(service.capture / "c/frame 1.png", picture())
    service.start().expect(mark=1)
    assert [frame["path"] for frame in service.frames("c")] == ["c/frame 1.png"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.parametrize("by", ["the daemon", "reanalyse"])
def test_a_file_whose_workers_were_killed_is_tried_again(service, tmp_path, monkeypatch, by):
    shortage = save(tmp_path / "memory is short", b"")
    hook = f"""
import os, sys
sys.addaudithook(
    lambda event, details: event == "open" and "1.png" in str(details[0]) and os.path.exists({str(shortage)!r})
    and os.kill(os.getpid(), 9)
)
"""
    monkeypatch.setenv("PYTHONPATH", str(save(tmp_path / "hook/sitecustomize.py", hook.encode()).parent))
    save(service.capture / "c/1.png", picture())
    service.start(workers__deadline_seconds=2 if by == "the daemon" else 60).expect(unreadable=1)
    shortage.unlink()
    if by == "reanalyse":
        assert "Files reanalysed: 1" in pitwatch("reanalyse", "--state", service.state).stdout
    service.expect(good=1)
