"""The page as an operator meets it: the first start, the settings, and what Now says when things go wrong."""

import os
import time

import pytest
from playwright.sync_api import expect

from tests.running import eventually
from tests.scenes import picture, save, save_burst

PHONE, LAPTOP = {"width": 360, "height": 640}, {"width": 1366, "height": 768}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_the_first_run_page_browses_corrects_the_grouping_and_starts(page, service):
    for seed, name in enumerate(["A7/1", "A7/2", "B8/1", "B8/2"]):
        save(service.capture / name / "1.png", picture(seed=seed))
    page.goto(service.start(["--state", service.state]).url)
    expect(page.locator(".folders")).to_be_visible()
    page.get_by_label("paste its path").fill("/no/such/folder")
    button(page, "Use this folder").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be opened")
    page.get_by_label("paste its path").fill(str(service.capture / "A7"))
    button(page, "Use this folder").click()
    button(page, "Choose another folder").click()
    button(page, "↑ Up").click()
    expect(page.locator(".folders button")).to_have_text(["A7", "B8"])
    button(page, "Use this folder").click()
    expect(page.locator("#chooser")).to_contain_text("4 of 4 chips have only one frame")
    page.get_by_role("group", name="names the chip").get_by_role("button", name="A7").click()
    page.get_by_role("group", name="names the burst").get_by_role("button", name="1").first.click()
    expect(page.locator(".grouping td")).to_have_text(["A7", "1, 2", "2", "B8", "1, 2", "2"])
    button(page, "Watch this folder").click()
    expect(page.locator("#totals")).to_contain_text("4 read")
    assert sorted(service.chips()) == ["A7", "B8"]


def test_now_doubts_a_scattered_chip_and_leads_to_the_cure(page, service):
    for seed, name in enumerate("xyz"):
        save(service.capture / f"c/{name}/1.png", picture(seed=seed))
    page.goto(service.start().url)
    page.locator("#doubt").get_by_role("link").click()
    page.get_by_role("group", name="names the chip").get_by_role("button", name="c").click()
    expect(page.locator(".grouping td").first).to_have_text("c")
    button(page, "Watch this folder").click()
    eventually(lambda: list(service.chips()) == ["c"])
    page.get_by_role("link", name="Now").click()
    expect(page.locator("#standing h2")).to_have_text("c")
    expect(page.locator("#doubt")).to_be_hidden()


def test_settings_keep_the_typing_through_a_wrong_token_and_a_refusal(page, service, webhook):
    page.goto(f"{service.start(web__token='right', enough__frames=4).url}/#/settings")
    expect(page.get_by_label("Frames that are enough")).to_be_disabled()
    expect(page.locator("#numbers")).to_contain_text("set by the environment")
    page.get_by_label("Scale").fill("0,25")
    page.get_by_label("bin width").fill("0")
    button(page, "Save").click()
    for question, token in (("Changes need the token", "wrong"), ("not the right one", "right")):
        page.get_by_label(question).fill(token)
        page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Histogram bin width (pixels): should be greater")
    page.get_by_label("bin width").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Saved")
    assert service.get("/api/settings")["values"]["optics.um_per_px"] == 0.25

    button(page, "Add an address").click()
    page.get_by_label("Notification address").fill("my phone")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("not a notification address")
    expect(page.get_by_label("Notification address")).to_have_value("my phone")
    page.get_by_label("Notification address").fill(webhook.urls[0])
    page.keyboard.press("Enter")
    expect(page.locator("#destinations")).to_contain_text("JSON (URL 1)")
    assert webhook.SECRET not in page.content()


def test_old_frames_show_the_newest_chip_and_its_true_age(page, service):
    for seed, (chip, days) in enumerate({"a": 40, "b": 30, "c": 50}.items()):
        for number in range(2):
            file = save(service.capture / f"{chip}/{number}.png", picture(seed=2 * seed + number))
            os.utime(file, (time.time() - days * 86400,) * 2)
    page.goto(service.start(capture__settle_seconds=600).url)
    expect(page.locator(".health")).to_contain_text("Catching up on 6 files")
    page.goto(service.restart(burst__quiet_seconds=600).url)
    expect(page.locator(".health")).to_contain_text("Last frame 30 days ago")
    expect(page.locator(".health")).to_contain_text("waiting for the next burst")
    expect(page.locator("#standing h2")).to_have_text("b")


def test_the_picture_recovers_when_the_folder_comes_back(page, service, tmp_path):
    save_burst(service.capture / "c", good=1)
    service.start().expect(good=1)
    service.capture.rename(tmp_path / "away")
    page.goto(service.url)
    expect(page.locator(".health")).to_contain_text("cannot be read")
    expect(page.locator("#latest .notice")).to_be_visible()
    with page.expect_response(lambda response: "/image" in response.url and response.ok):
        (tmp_path / "away").rename(service.capture)
    expect(page.locator("#latest .notice")).to_be_hidden()


def test_failing_and_snoozed_notifications_are_plain_on_now(page, service, webhook):
    webhook.status = 500
    service.start(alerts__urls=webhook.urls).post("/api/alerts/test")
    service.post("/api/alerts/snooze", minutes=30)
    page.goto(service.url)
    expect(page.locator("#notifications")).to_contain_text("its server answered with error 500")
    expect(page.locator("#notifications")).to_contain_text("snoozed until")
    page.get_by_role("link", name="Alerts").click()
    expect(page.locator("main")).to_contain_text("There are no active alerts")
    webhook.status = 200
    button(page, "End snooze").click()
    expect(page.locator("main")).to_contain_text("Nothing needs attention")


def double_tap(page, target):
    """Slow enough that the page has moved on before the second tap."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.wait_for_timeout(250)
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.wait_for_timeout(1000)


def test_a_double_tap_acts_once(page, service):
    service.start()
    for number, chip in enumerate("ab"):
        save_burst(service.capture / chip, 4 * number, blurred=4)
    eventually(lambda: len(service.alerts("low_yield")) == 2)
    changes = []
    page.on("request", lambda request: request.method == "POST" and changes.append(request.url.split("/")[-1]))
    for view, name in (("alerts", "Acknowledge"), ("review", "Keep as"), ("chip/a", "Exclude")):
        page.goto(f"{service.url}/#/{view}")
        double_tap(page, page.get_by_role("button", name=name).first)
    assert changes == ["acknowledge", "review", "exclude"]


def test_k_keeps_a_correction(page, service):
    save_burst(service.capture / "c", good=1)
    service.start().expect(good=1)
    frame = service.frames("c")[0]["id"]
    service.post(f"/api/frames/{frame}/review", verdict="mark")
    page.goto(f"{service.url}/#/frame/{frame}")
    expect(page.get_by_role("button", name="Keep as mark")).to_be_visible()
    page.keyboard.press("k")
    expect(page.locator("#toast")).to_be_visible()
    assert service.counts() == {"mark": 1}


def test_a_form_keeps_a_refused_value_and_a_lost_answer_is_asked_for_again(page, service):
    save_burst(service.capture / "50%", good=1)
    save_burst(service.capture / "chip_07", 1, good=1)
    service.start().expect(good=2)
    page.goto(f"{service.url}/#/chips")
    page.get_by_role("searchbox").fill("chip 7")
    expect(page.locator("tbody th a")).to_have_text(["chip_07"])
    page.goto(f"{service.url}/#/chip/50%")
    button(page, "Edit details").click()
    page.get_by_label("Note").fill("long note")
    page.get_by_label("Beam energy").fill("0")
    page.keyboard.press("Enter")
    expect(page.locator("dialog .failure")).to_contain_text("Beam energy (MeV): should be greater")
    expect(page.get_by_label("Note")).to_have_value("long note")

    lost = []
    page.route("**/details*", lambda route: (lost.append(route.fetch().json()), route.abort()), times=1)
    page.get_by_label("Beam energy").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)
    expect(page.locator("#toast")).to_contain_text(lost[0]["edit"]["description"])
    assert service.get("/api/status")["edit"]["id"] == lost[0]["edit"]["id"]


@pytest.mark.parametrize("screen", [PHONE, LAPTOP])
def test_the_first_screen_names_the_chip_judges_the_burst_and_says_what_next(page, service, screen):
    chip = "series_of_4_january/a_very_long_chip_name_without_any_space_to_break_at"
    page.set_viewport_size(screen)
    page.goto(service.start(enough__pits=30, enough__frames=3).url)
    save_burst(service.capture / chip / "burst1", good=1, blurred=3)
    expect(page.locator(".alert")).to_be_visible()
    expect(page.locator("#standing h2")).to_have_text(chip)
    expect(page.locator("#standing b")).to_have_text(["Burst 1 is not good enough.", "Take another burst."])
    expect(page.locator("#standing")).to_be_in_viewport(ratio=1)
    save_burst(service.capture / chip / "burst2", 4, good=3)
    expect(page.locator("#standing b")).to_have_text(["Burst 2 is good.", "This chip has enough. Go on to the next."])
    expect(page.locator(".alert")).to_have_count(0)


def test_a_blanks_sharp_and_empty_burst_draws_no_complaint(page, service):
    service.start(enough__frames=4)
    save_burst(service.capture / "blank", empty=4)
    eventually(lambda: service.alerts("low_yield"))
    service.post("/api/chip/details?id=blank", role="blank")
    page.goto(service.url)
    expect(page.locator("#standing")).to_contain_text("is good.4 usable of 4.")
    expect(page.locator("#standing")).to_contain_text("has enough")
    expect(page.locator(".alert")).to_have_count(0)
