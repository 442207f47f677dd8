// Alerts, active and past, and the controls for notifications.
import { change, get } from "../api.js";
import { h, slot } from "../dom.js";
import { moment } from "../format.js";
import { alertCard, wantsAttention } from "../parts/alert.js";

const SNOOZES = { "30 min": 30, "2 h": 120, "12 h": 720 };

const snooze = (minutes) =>
  change("/api/alerts/snooze", { minutes }, minutes ? "Notifications are snoozed." : "The snooze is over.");

export function alertsView() {
  const controls = slot("section", { class: "card" }, ({ destinations, until }) => [
    h("h2", null, "Notifications"),
    h(
      "p",
      null,
      destinations.length
        ? `They go to ${destinations.join(", ")}.`
        : "They go nowhere yet. Set alerts.urls to get them on a phone.",
    ),
    until && h("p", { class: "notice" }, `Snoozed until ${moment(until)}. Alerts still active then will be sent.`),
    h(
      "div",
      { class: "buttons" },
      h(
        "button",
        { disabled: !destinations.length, onclick: () => change("/api/alerts/test", {}, "A test is on its way.") },
        "Send a test",
      ),
      until
        ? h("button", { onclick: () => snooze(0) }, "End snooze")
        : Object.entries(SNOOZES).map(([text, minutes]) =>
            h("button", { onclick: () => snooze(minutes) }, `Snooze ${text}`),
          ),
    ),
  ]);
  const list = (title, none) =>
    slot("section", { class: "stack" }, (alerts) => [
      h("h2", null, title),
      alerts.length ? alerts.map(alertCard) : h("p", { class: "quiet" }, none),
    ]);
  const [active, past] = [list("Active", "Nothing needs attention."), list("Acknowledged and past", "None.")];
  return {
    title: "Alerts",
    element: h("div", { class: "stack" }, h("h1", null, "Alerts"), active, controls, past),
    load: () => get("/api/alerts?limit=200"),
    show({ alerts, destinations }, status) {
      active.show(alerts.filter(wantsAttention));
      past.show(alerts.filter((alert) => !wantsAttention(alert)));
      controls.show({ destinations, until: status.snoozed_until });
    },
  };
}
