// Alerts, active and past, and the controls for notifications.
import { get } from "../api.js";
import { h, slot } from "../dom.js";
import { alertCard, wantsAttention } from "../parts/alert.js";
import { testButton } from "../parts/destinations.js";
import { notificationNotices, snooze } from "../parts/notices.js";

const SNOOZES = { "30 min": 30, "2 h": 120, "12 h": 720 };

const snoozeButton = ([text, minutes]) => h("button", { onclick: () => snooze(minutes) }, `Snooze ${text}`);

function controls({ destinations, snoozed }) {
  const where = destinations.length ? `They go to ${destinations.join(", ")}. ` : "They go nowhere yet. ";
  return [
    h("h2", null, "Notifications"),
    h("p", null, where, h("a", { href: "#/settings" }, "Choose where they go")),
    h("div", { class: "buttons" }, testButton(destinations), !snoozed && Object.entries(SNOOZES).map(snoozeButton)),
  ];
}

const alertList = (title) =>
  slot("section", { class: "stack" }, ({ alerts, none }) => [
    h("h2", null, title),
    alerts.length ? alerts.map(alertCard) : h("p", { class: "quiet" }, none),
  ]);

export function alertsView() {
  const notices = slot("div", { class: "stack" }, notificationNotices);
  const notifications = slot("section", { class: "card" }, controls);
  const [active, past] = [alertList("Active"), alertList("Acknowledged and past")];
  return {
    title: "Alerts",
    element: h("div", { class: "stack" }, h("h1", null, "Alerts"), notices, active, notifications, past),
    load: () => get("/api/alerts?limit=200"),
    show({ alerts, destinations }, { delivery_failures: failures, snoozed_until: until }) {
      const none = failures.length || until ? "There are no active alerts." : "Nothing needs attention.";
      notices.show({ failures, until });
      active.show({ alerts: alerts.filter(wantsAttention), none });
      past.show({ alerts: alerts.filter((alert) => !wantsAttention(alert)), none: "None." });
      notifications.show({ destinations, snoozed: Boolean(until) });
    },
  };
}
