"""Setting up a microscope on the page, and then being told which way to turn."""

import io

import numpy as np
import pytest
import tifffile
from playwright.sync_api import expect

from tests.running import eventually
from tests.scenes import encode, picture, save
from tests.stacks import traced


def save_traced(folder, all_steps, first_seed=None):
    """One field throughout, or from `first_seed` on a new one for each frame."""
    for number, steps in enumerate(all_steps):
        seed = 0 if first_seed is None else first_seed + number
        save(folder / f"{number:02}.png", encode(traced("cone", steps, seed=seed, size=(800, 600), pits=26).image))


def await_frames(service, count):
    eventually(lambda: sum(service.get("/api/status")["frames"].values()) == count)


def test_a_stack_picked_on_the_page_corrects_radii_and_guides_the_focus(page, service):
    save_traced(service.capture / "setup/burst1", np.arange(-8, 9) + 0.3)
    page.goto(service.start().url)
    await_frames(service, 17)
    page.get_by_role("link", name="A focus stack").click()
    card = page.locator("#setup-focus")
    card.get_by_label("The stack is in").select_option(label="setup, Burst 1")
    card.get_by_label("I turned the focus").select_option("clockwise")

    for name in "00.png", "05.png":
        card.get_by_role("button", name=name).click()
    card.get_by_role("button", name="Learn the curve from 6 frames").click()
    expect(page.locator("#toast")).to_contain_text("never passes through focus")
    assert not any((service.state / "models").iterdir())

    for name in "16.png", "00.png":
        card.get_by_role("button", name=name).click()
    card.get_by_role("button", name="Learn the curve from 17 frames").click()
    expect(card).to_contain_text("Radii are corrected for focus", timeout=90_000)
    expect(card).to_contain_text("Leave-one-out error")
    assert service.chips() == {}

    page.get_by_role("link", name="Now").click()
    save_traced(service.capture / "c/burst1", [6, 6.3, 5.7, 6], first_seed=10)
    expect(page.locator("#focus-aid")).to_contain_text("For the next burst")
    expect(page.locator("#focus-aid b")).to_contain_text("anticlockwise")
    assert service.get("/api/focus")["next_burst"]["change_steps"] == pytest.approx(-6, abs=0.5)
    (alert,) = eventually(lambda: service.alerts("low_yield"))
    assert "steps anticlockwise and repeat, which should bring in 4 new frames" in alert["message"]

    save_traced(service.capture / "c/burst2", [1, -1, 0.5, -2], first_seed=10)
    expect(page.locator("#result")).to_contain_text("Radii are corrected for focus")
    expect(page.locator("#focus-aid")).to_contain_text("Latest frame")
    eventually(lambda: service.get("/api/focus")["recent_steps"] == pytest.approx([1, -1, 0.5, -2], abs=0.5))
    expect(page.locator("#focus-aid b")).to_contain_text(" clockwise")

    assert service.restart().get("/api/setup")["curve"]["turned"] == "clockwise"
    assert service.http.post("/api/settings/model", json={"model": ".."}).status_code == 404
    service.post("/api/settings/model", model=None)
    assert service.get("/api/focus")["curve"] is None


def test_the_scale_comes_from_two_clicks_or_from_the_file(page, service):
    ruler = np.full((480, 640), 200, np.uint8)
    ruler[200:280, 70::50] = 20
    save(service.capture / "setup/burst1/ruler.png", encode(ruler))
    tifffile.imwrite(stream := io.BytesIO(), ruler.T.copy(), imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    save(service.capture / "setup/burst1/stated.tif", stream.getvalue())
    page.goto(f"{service.start().url}/#/setup")
    card = page.locator("#setup-scale")
    card.get_by_label("The frame is in").select_option(label="setup, Burst 1")
    card.get_by_role("button", name="stated.tif").click()
    card.get_by_role("button", name="Use the file's scale").click()
    expect(card).to_contain_text("New bursts have 0.25 µm per pixel")

    card.get_by_role("button", name="ruler.png").click()
    expect(card.locator(".notice")).to_have_count(0)
    zoom = card.locator(".ruler").bounding_box()["width"] / 640

    def click_marks(*places):
        for x in places:
            card.locator(".ruler").click(position={"x": zoom * (x + 0.5), "y": zoom * 240})

    click_marks(70, 120)
    expect(card.get_by_role("button", name="Use this scale")).to_be_disabled()
    expect(card).to_contain_text("further apart")
    click_marks(70, 570)
    card.get_by_label("Their distance").fill("1,000")
    expect(card).to_contain_text("without a separator")
    card.get_by_label("Their distance").fill("100,0")
    card.get_by_role("button", name="Use this scale").click()
    eventually(lambda: service.get("/api/setup")["um_per_px"] == pytest.approx(0.2, rel=0.005))
    frames = service.get("/api/setup/bursts/1")["frames"]
    assert [frame["set_aside"] for frame in frames] == [True, False]


def test_agreement_is_shown_after_thirty_reviews_with_the_random_sample_apart(page, service):
    for seed in range(60):
        save(service.capture / f"c/burst1/{seed}.png", picture("blurred", seed))
    service.start()
    await_frames(service, 60)
    page.goto(f"{service.url}/#/setup")
    expect(page.locator("#setup-check")).to_contain_text("0 of 30 frames reviewed")
    drawn = 0
    for _ in range(10):
        for frame in service.get("/api/review")["frames"][2::-1]:
            drawn += frame["sampled"]
            service.post(f"/api/frames/{frame['id']}/review", verdict=frame["verdict"] if frame["sampled"] else "mark")
    assert drawn == 10
    expect(page.locator("#setup-check")).to_contain_text("10 of 10 (100 %) drawn at random")
    page.get_by_role("link", name="Review frames").click()
    expect(page.locator(".heading")).to_contain_text("you agreed on 0 of 20 (0 %)")
