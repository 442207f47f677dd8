"""The status page in Chromium, against a live daemon."""

import zipfile

from playwright.sync_api import expect

from tests.running import eventually
from tests.scenes import picture, save, save_burst


def test_now_follows_a_burst_and_says_when_the_daemon_is_lost(page, service):
    page.goto(service.start().url)
    expect(page.get_by_role("heading", level=1)).to_contain_text("waiting for the first frame")
    save_burst(service.capture / "c/burst1", good=1, blurred=3)
    expect(page.locator("#standing")).to_contain_text("1 good of 4")
    expect(page.locator("#burst .strip a")).to_have_text(["✓", "≈", "≈", "≈"])
    expect(page.locator("#latest ellipse.pit")).to_have_count(service.chips()["c"]["pits"])
    expect(page.locator("#result")).to_contain_text("needs 5 distinct fields")
    expect(page.locator("#result .bar").first).to_be_visible()
    expect(page.locator("#totals")).to_contain_text("unchecked on this microscope")
    expect(page.locator(".alert")).to_contain_text("refocus and repeat")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".alert")).to_have_count(0)
    expect(page.locator("#lost")).to_be_hidden()
    service.stop(kill=True)
    expect(page.locator("#lost")).to_contain_text("out of date")
    expect(page.locator(".health")).to_be_hidden()


def test_frequent_corrections_point_to_retraining(page, service):
    save_burst(service.capture / "c", blurred=8)
    service.start().expect(blurred=8)
    page.goto(service.url)
    expect(page.locator("#totals")).to_contain_text("8 read")
    expect(page.locator("#retraining")).to_be_hidden()
    for frame in service.frames("c"):
        service.post(f"/api/frames/{frame['id']}/review", verdict="dark")
    expect(page.locator("#retraining")).to_contain_text("often corrected on this microscope: 8 of 8")
    expect(page.locator("#retraining code")).to_contain_text("pitwatch train")


def test_review_by_keyboard_with_undo(page, service):
    save_burst(service.capture / "c", good=2)
    service.start().expect(good=2)
    first, second = (frame["path"].split("/")[1] for frame in service.get("/api/review")["frames"])
    page.goto(f"{service.url}/#/review")
    expect(page.locator(".inspector")).to_contain_text(first)
    page.keyboard.press("m")
    expect(page.locator(".inspector")).to_contain_text(second)
    assert service.counts() == {"good": 1, "mark": 1}
    page.keyboard.press("u")
    expect(page.locator(".inspector")).to_contain_text(first)
    assert service.counts() == {"good": 2}


def test_a_frame_zooms_hides_its_overlay_and_names_its_sharper_view(page, service):
    save(service.capture / "c/1.png", picture(steps=-1.0))
    save(service.capture / "c/2.png", picture())
    service.start().expect(good=2)
    page.goto(f"{service.url}/#/frame/{service.frames('c')[0]['id']}")
    expect(page.locator(".inspector")).to_contain_text("Replaced by a sharper view")
    fitted = page.locator(".picture").bounding_box()["width"]
    page.keyboard.press("z")
    assert page.locator(".picture").bounding_box()["width"] > 1.5 * fitted
    page.keyboard.press("o")
    expect(page.locator(".overlay")).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", level=1)).to_have_text("2.png")


def test_search_gallery_and_moving_a_burst_with_a_token(page, service):
    name = "Cámara <img src=x onerror=alert(1)> 50% #1"
    save_burst(service.capture / name / "burst1", good=1, dark=2)
    save_burst(service.capture / name / "burst2", 3, good=1)
    save_burst(service.capture / "other", 4, good=1)
    service.start(web__token="señal").expect(good=3, dark=2)
    page.goto(f"{service.url}/#/chips")
    page.get_by_role("searchbox").fill("camara")
    expect(page.locator("tbody th")).to_have_text([name])
    page.get_by_role("link", name=name).click()
    page.get_by_role("button", name="dark", exact=True).click()
    expect(page.locator(".gallery img")).to_have_count(2)
    page.locator(".gallery img").first.evaluate("image => image.decode()")

    page.get_by_role("button", name="Move to another chip").last.click()
    page.get_by_label("to which chip").select_option("other")
    page.get_by_role("button", name="Move", exact=True).click()
    page.get_by_label("token").fill("señal")
    page.keyboard.press("Enter")
    expect(page.locator(".burst")).to_have_count(1)
    page.locator("#toast").get_by_role("button", name="Undo").click()
    expect(page.locator(".burst")).to_have_count(2)


def test_alerts_can_be_tested_and_snoozed(page, service, webhook):
    page.goto(f"{service.start(alerts__urls=webhook.urls).url}/#/alerts")
    page.get_by_role("button", name="Send a test").click()
    expect(page.locator(".alert")).to_contain_text("delivered")
    page.get_by_role("button", name="Snooze 2 h").click()
    expect(page.locator("main")).to_contain_text("snoozed until")
    assert eventually(lambda: webhook.received)
    assert webhook.SECRET not in page.content()


def test_from_a_table_to_a_calibration_a_spectrum_and_an_export(page, service, tmp_path):
    for number, radius in enumerate((24, 18, 12)):
        save_burst(service.capture / f"s/c{number}", 2 * number, good=2, radius=radius)
    service.start().expect(good=6)
    page.goto(f"{service.url}/#/physics")
    expect(page.locator("#curve")).to_contain_text("Too few chips")
    page.locator("input[accept*=csv]").set_input_files(save(tmp_path / "t.csv", b"Chip;Energy_MeV\nC0;1,5\nC1;2\n"))
    expect(page.locator("#curve .dot")).to_have_count(2)

    page.get_by_role("link", name="s/c2").click()
    page.get_by_role("button", name="Edit details").click()
    page.get_by_label("Beam energy").fill("3,5")
    page.keyboard.press("Enter")
    expect(page.locator("#result")).to_contain_text("3.5 MeV")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download export").click()
    assert "s/c2/report.html" in zipfile.ZipFile(download.value.path()).namelist()

    page.get_by_role("link", name="Physics").click()
    page.get_by_role("button", name="Freeze").click()
    page.get_by_label("under the name").fill("may")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="may")).to_be_visible()
    page.goto(f"{service.url}/#/spectrum/s%2Fc1")
    expect(page.locator("#spectrum")).to_contain_text("Fluence")
    page.get_by_label("Branch").select_option("rising")
    expect(page.locator("main")).to_contain_text("has no rising branch")


def test_no_view_overflows_a_phone(page, service):
    chip = "a_very_long_chip_name_without_any_space_to_break_at_0123456789"
    save_burst(service.capture / chip, good=1, blurred=3)
    service.start()
    eventually(lambda: service.alerts("low_yield"))
    page.set_viewport_size({"width": 340, "height": 700})
    views = {
        "": ".bar",
        "chips": "td",
        f"chip/{chip}": ".bar",
        "frame/1": ".picture",
        "review": ".picture",
        "alerts": ".alert",
        "settings": "#folder h2",
        "physics": "#curve h2",
    }
    for view, content in views.items():
        page.goto(f"{service.url}/#/{view}")
        expect(page.locator(content).first).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view
