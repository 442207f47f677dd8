import time

from tests.running import eventually, pitwatch
from tests.scenes import picture, save, save_burst


def states(alert):
    return [delivery["state"] for delivery in alert["deliveries"]]


def test_a_failing_webhook_gets_the_alert_once_after_a_restart(service, webhook):
    webhook.status = 500
    service.start(alerts__urls=webhook.urls)
    save_burst(service.capture / "c/burst1", blurred=4)
    eventually(lambda: [alert for alert in service.alerts("low_yield") if alert["deliveries"][0]["attempts"]])
    shown = service.log + service.http.get("/api/alerts").text + service.http.get("/metrics").text
    service.stop(kill=True)
    webhook.status = 200
    service.start(alerts__urls=webhook.urls)
    eventually(lambda: states(service.alerts("low_yield")[0]) == ["delivered"])
    service.restart(alerts__urls=webhook.urls).post("/api/alerts/test")
    eventually(lambda: len(webhook.received) >= 2)
    assert [message["title"] for message in webhook.received] == ["Pitwatch: low yield", "Pitwatch: test"]
    assert "0 good of 4" in webhook.received[0]["message"]
    stored = b"".join(file.read_bytes() for file in service.state.iterdir())
    assert webhook.SECRET not in shown + stored.decode("latin-1")


def test_notification_server_hangs_and_frames_go_on(service, webhook):
    webhook.answering.clear()
    service.start(alerts__urls=webhook.urls).post("/api/alerts/test")
    eventually(lambda: webhook.calls)
    save(service.capture / "c/1.png", picture())
    service.expect(good=1)
    webhook.answering.set()
    eventually(lambda: states(service.alerts("test", active=False)[0]) == ["delivered"])


def test_a_webhook_that_answers_after_five_seconds_is_called_once(service, webhook):
    webhook.answering.clear()
    service.start(alerts__urls=webhook.urls).post("/api/alerts/test")
    eventually(lambda: webhook.calls)
    service.post("/api/settings", **{"enough.pits": 7})  # which starts a new courier meanwhile
    time.sleep(5)
    webhook.answering.set()
    eventually(lambda: states(service.alerts("test", active=False)[0]) == ["delivered"])
    time.sleep(1)
    assert webhook.calls == 1


def test_after_failing_deliveries_the_last_message_is_the_present_state(service, webhook, tmp_path):
    webhook.status = 500
    service.start(alerts__urls=webhook.urls)
    away = tmp_path / "away"
    for source, target in ((service.capture, away), (away, service.capture), (service.capture, away)):
        source.rename(target)
        eventually(lambda target=target: bool(service.alerts("capture_unreachable")) == (target == away))
    webhook.status = 200
    service.post("/api/alerts/test")
    eventually(lambda: "pitwatch_notifications_pending 0" in service.http.get("/metrics").text)
    assert {message["title"] for message in webhook.received} == {"Pitwatch: test", "Pitwatch: capture unreachable"}


def test_a_test_does_not_wait_out_the_back_off(service, webhook):
    webhook.status = 500
    service.start(alerts__urls=webhook.urls)
    for calls in range(1, 8):  # the pause after these is two minutes
        service.post("/api/alerts/test")
        eventually(lambda calls=calls: webhook.calls >= calls)
    webhook.status = 200
    service.post("/api/alerts/test")
    eventually(lambda: webhook.received and not service.get("/api/status")["delivery_failures"])


def test_a_burst_is_not_judged_while_its_folder_is_away(service, tmp_path):
    service.start(burst__quiet_seconds=3)
    save_burst(service.capture / "c", blurred=4)
    service.expect(blurred=4)
    service.capture.rename(tmp_path / "away")
    save_burst(tmp_path / "away/c", 4, good=3)
    time.sleep(5)
    assert service.get("/api/now")["burst"]["outcome"] == "under_way"
    (tmp_path / "away").rename(service.capture)
    service.expect(blurred=4, good=3)
    service.await_burst_end("c")
    assert (len(service.bursts("c")), service.alerts("low_yield"), service.alerts("low_yield", False)) == (1, [], [])


def test_late_frames_resolve_an_alert(service):
    service.start()
    save_burst(service.capture / "c/burst1", blurred=4)
    eventually(lambda: service.alerts("low_yield"))
    save_burst(service.capture / "c/burst1", 4, good=3)
    eventually(lambda: not service.alerts("low_yield"))
    assert len(service.alerts("low_yield", active=False)) == 1


def test_a_chip_with_enough_shows_its_low_burst_but_rings_nobody(service, webhook):
    service.start(alerts__urls=webhook.urls, enough__pits=20, enough__frames=2)
    save_burst(service.capture / "c/burst1", good=3)
    save_burst(service.capture / "c/burst2", 3, blurred=4)
    (alert,) = eventually(lambda: service.alerts("low_yield"))
    assert (alert["deliveries"], alert["unsent_because"]) == ([], "the chip already has enough")


def test_an_old_archive_sends_one_summary(service, webhook):
    for number in range(7):
        save_burst(service.capture / f"c{number}", 4 * number, blurred=4)
    service.launch(alerts__urls=webhook.urls)
    eventually(lambda: '"event": "frame"' in service.log)
    service.stop(kill=True)  # what is left is still the archive
    service.start(alerts__urls=webhook.urls)
    eventually(lambda: webhook.received)
    assert [alert["deliveries"] for alert in service.alerts("low_yield")] == [[]] * 7
    assert "already there: 7." in webhook.received[0]["message"]


def test_a_snooze_holds_notifications_and_acknowledging_drops_them(service, webhook):
    service.start(alerts__urls=webhook.urls).post("/api/alerts/snooze", minutes=30)
    for number, chip in enumerate(("seen", "unseen")):
        save_burst(service.capture / chip, 4 * number, blurred=4)
    eventually(lambda: len(service.alerts("low_yield")) == 2)
    service.post("/api/alerts/test")
    eventually(lambda: webhook.received)
    (seen,) = (alert for alert in service.alerts("low_yield") if alert["chip"] == "seen")
    service.post(f"/api/alerts/{seen['id']}/acknowledge")
    service.post("/api/alerts/snooze", minutes=0)
    eventually(lambda: len(webhook.received) == 2)
    assert [message["message"][:11] for message in webhook.received] == ["A test from", "Chip unseen"]


def test_a_burst_from_another_chip_is_not_blended_silently(service):
    service.start()
    save_burst(service.capture / "c/burst1", good=3)
    service.expect(good=3)
    save_burst(service.capture / "c/burst2", 3, good=3, radius=12)
    (alert,) = eventually(lambda: service.alerts("radii_disagree"))
    assert alert["burst"] == "burst2"
    assert [warning["kind"] for warning in service.chips()["c"]["warnings"]] == ["radii_disagree"]
    service.post(f"/api/bursts/{service.bursts('c')[1]['id']}/move", chip="d")
    eventually(lambda: not service.alerts("radii_disagree"))


def test_a_run_of_unreadable_files_alerts_and_recovers(service, webhook):
    service.start(alerts__urls=webhook.urls, burst__min_frames=99)
    for number in range(5):
        save(service.capture / f"c/{number}.czi", b"vendor")
    assert "Zeiss" in eventually(lambda: webhook.received)[0]["message"]
    save(service.capture / "c/9.png", picture())
    eventually(lambda: len(webhook.received) == 2)
    assert "recovered" in webhook.received[1]["title"]


def test_low_disk_alerts_without_stopping_work(service):
    service.start(alerts__min_free_disk_gb=1e9)
    eventually(lambda: service.alerts("low_disk"))
    assert service.get("/healthz")["healthy"]


def test_a_bad_url_is_named_by_position_only(service):
    run = pitwatch("run", service.capture, "--state", service.state, alerts__urls=["nonsense://secret"])
    assert (run.returncode, "alerts.urls: number 1" in run.stderr, "secret" in run.stderr) == (2, True, False)
