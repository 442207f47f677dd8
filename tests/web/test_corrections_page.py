"""Correcting things on the page, in Chromium."""

from playwright.sync_api import expect

from tests.running import eventually
from tests.scenes import picture, save, save_burst


def test_one_question_puts_an_overwritten_chip_and_its_overwriter_right(page, service):
    save_burst(service.capture / "s/a/burst1", good=2)
    service.start().expect(good=2)
    service.await_burst_end("s/a")
    first = service.chips()["s/a"]["mean_radius_px"]
    for seed in range(3):
        save(service.capture / f"s/a/burst1/{seed:03}.png", picture("good", 10 + seed, radius=25))
    service.expect(good=3)
    page.goto(f"{service.url}/#/chip/s%2Fa")
    expect(page.locator(".question")).to_contain_text("overwritten 2 finished frames")
    page.get_by_role("button", name="Say what they are").click()
    page.get_by_label("Another chip").check()
    page.get_by_label("Which chip are they of").select_option(label="A new chip…")
    page.get_by_label("Name of the new chip").fill("s/A")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("dialog .failure")).to_contain_text("Do you mean s/a")
    page.get_by_label("Name of the new chip").fill("s/b")
    page.keyboard.press("Enter")
    expect(page.locator(".question")).to_have_count(0)
    chips = service.chips()
    assert (chips["s/a"]["mean_radius_px"], chips["s/b"]["frames"]["good"]) == (first, 3)
    eventually(lambda: not service.alerts("overwritten"))


def test_pits_are_removed_and_accepted_by_a_click_and_a_bar_leads_to_their_pictures(page, service):
    save_burst(service.capture / "c", good=1)
    service.start().expect(good=1)
    pits = service.chips()["c"]["pits"]
    page.goto(f"{service.url}/#/frame/1")
    page.locator(".stage ellipse.pit").last.click(force=True)  # another pit may overlap it
    page.get_by_role("button", name="Remove this pit").click()
    expect(page.locator(".legend")).to_contain_text("1removed by a person")
    assert service.chips()["c"]["pits"] == pits - 1
    page.keyboard.press("p")
    page.locator(".stage ellipse.removed").click(force=True)
    expect(page.locator(".stage ellipse.pit")).to_have_count(pits)

    histogram = service.chips()["c"]["histogram"]
    in_first_bar = histogram["counts"][0]
    page.goto(f"{service.url}/#/chip/c")
    page.locator(".chart .reach").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"Pits of {histogram['edges_px'][0]:g} to")
    expect(page.locator(".close-up")).to_have_count(in_first_bar)
    page.get_by_role("button", name="Remove").first.click()
    expect(page.locator(".close-up")).to_have_count(in_first_bar - 1)
    assert service.chips()["c"]["pits"] == pits - 1


def test_conflicts_are_asked_about_and_u_undoes_only_this_browsers_change(page, service, tmp_path):
    service.start()
    for seed, (chip, energy) in enumerate({"a": 3, "b": 1}.items()):
        save_burst(service.capture / chip, seed, good=1)
        service.expect(good=seed + 1)
        service.post(f"/api/chip/details?id={chip}", energy_mev=energy)
    page.goto(f"{service.url}/#/chip/a")
    page.get_by_role("button", name="Merge into another chip").click()
    page.get_by_label("into which chip").select_option("b")
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.locator(".differences tbody tr")).to_have_text(["b: energy (MeV)13"])
    page.get_by_label("Keep the details of a").check()
    page.get_by_role("button", name="Go on").click()
    expect(page.locator("h1")).to_have_text("b")
    expect(page.locator("#result")).to_contain_text("3 MeV")

    service.post(f"/api/frames/{service.frames('b')[0]['id']}/review", verdict="dark")
    page.goto(f"{service.url}/#/history")
    expect(page.locator(".history li")).to_have_count(4)
    page.keyboard.press("u")
    expect(page.locator(".history .undone")).to_contain_text("Merged a into b")
    assert service.counts() == {"good": 1, "dark": 1}
    page.locator(".history li").first.get_by_role("button", name="Undo").click()
    expect(page.locator(".history .undone")).to_have_count(2)

    page.goto(f"{service.url}/#/physics")
    page.locator("input[accept*=csv]").set_input_files(save(tmp_path / "t.csv", b"chip,energy_mev\na,2\nc,4\n"))
    expect(page.locator(".differences tbody tr")).to_have_text(["a: energy (MeV)32"])
    page.get_by_label("Keep the present values").check()
    page.get_by_role("button", name="Go on").click()
    expect(page.locator("#toast")).to_contain_text("Not photographed yet: c")
    page.goto(f"{service.url}/#/chips")
    expect(page.locator("#awaited")).to_contain_text("c · A calibration chip · 4 MeV")
    assert service.chips()["a"]["energy_mev"] == 3


def test_a_slow_merge_does_not_pull_back_a_person_who_has_moved_on(page, service):
    service.start()
    for seed, chip in enumerate("ab"):
        save_burst(service.capture / chip, seed, good=1)
        service.expect(good=seed + 1)
    held = []
    page.route("**/api/chip/merge*", lambda request: held.append(request))
    page.goto(f"{service.url}/#/chip/a")
    page.get_by_role("button", name="Merge into another chip").click()
    page.get_by_label("into which chip").select_option("b")
    with page.expect_request("**/api/chip/merge*"):
        page.get_by_role("button", name="Merge", exact=True).click()
    page.goto(f"{service.url}/#/history")
    expect(page.locator("h1")).to_contain_text("History")

    held[0].continue_()
    expect(page.locator("#toast")).to_contain_text("Merged a into b")
    expect(page.locator(".history li")).to_have_count(1)
    assert page.url.endswith("#/history")
