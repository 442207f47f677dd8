"""Takes the manual's screenshots, from simulated frames. In the project's folder: python -m docs.take_pictures"""

import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, expect, sync_playwright
from tests.running import Service, program

from pitwatch.simulate import Chip, Microscope, Mix, Population, Surface, save_frame

PICTURES = Path(__file__).parent / "pictures"
MICROSCOPE = Microscope(1024, 768, level=170)
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 375, "height": 667}


def photograph(capture: Path, number: int, burst: int, frames: int, good: int) -> None:
    population = Population(radius_px=12 + number, spread=0.08).with_count(45, 1024 * 768)
    mix = Mix(frames=frames, mark=frames // 10, dark=frames // 10, crowded=0, empty=0, good=good)
    chip, rng = Chip(Surface(population, seed=number, dirt=0.3), MICROSCOPE, mix), np.random.default_rng(burst)
    for index, shot in enumerate(chip.plan_burst(burst)):
        save_frame(capture / f"may/chip{number:02}/burst{burst}/{index:04}.png", chip.photograph(shot, rng), MICROSCOPE)


def keep(page: Page, name: str, screen: dict[str, int]) -> None:
    page.set_viewport_size(screen)
    page.wait_for_timeout(2500)
    page.screenshot(path=PICTURES / f"{name}.png")


def walk_through(service: Service, page: Page) -> None:
    for number, burst in ((5, 1), (5, 2), (6, 1)):
        photograph(service.capture, number, burst, frames=3, good=3)
    page.goto(service.start(["--state", service.state], burst__quiet_seconds=8).url)
    page.get_by_label("paste its path").fill(str(service.capture))
    page.keyboard.press("Enter")
    page.get_by_text("Correct the grouping").click()
    page.locator("h2 small").evaluate(r"path => path.textContent = 'D:\\captures'")  # not a temporary folder's name
    keep(page, "first-run", {"width": 800, "height": 700})
    page.get_by_role("button", name="Watch this folder").click()
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Scale").fill("0.2")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_be_visible()
    page.reload()
    page.locator("#folder p").evaluate(r"path => path.textContent = 'D:\\captures'")
    keep(page, "settings", {"width": 800, "height": 860})

    page.get_by_role("link", name="Now").click()
    photograph(service.capture, 7, 1, frames=24, good=0)
    expect(page.locator("#standing")).to_contain_text("is not good enough")
    keep(page, "alert", PHONE)
    photograph(service.capture, 7, 2, frames=40, good=7)
    expect(page.locator(".health")).to_contain_text("waiting for the next burst")
    keep(page, "now", LAPTOP)
    photograph(service.capture, 7, 3, frames=20, good=10)
    expect(page.locator(".health")).to_contain_text("waiting for the next burst")
    page.locator("#standing").get_by_role("link").click()
    keep(page, "chip", LAPTOP)


if __name__ == "__main__":
    expect.set_options(timeout=120_000)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        service = Service(Path(folder))
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=["--disable-background-networking"]
        )
        try:
            walk_through(service, browser.new_page())
        finally:
            service.stop()
