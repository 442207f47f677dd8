// What keeps alerts from reaching anyone.
import { change } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { testButton } from "./destinations.js";

export const snooze = (minutes) =>
  change("/api/alerts/snooze", { minutes }, minutes ? "Notifications are snoozed." : "The snooze is over.");

export const notificationNotices = ({ failures, until }) => [
  failures.map(({ destination, cause }) =>
    h(
      "p",
      { class: "notice bad heading" },
      `Notifications are not reaching ${destination}: ${cause}.`,
      testButton([destination]),
    ),
  ),
  until &&
    h(
      "p",
      { class: "notice heading" },
      `Notifications are snoozed until ${moment(until)}. Alerts still active then will be sent.`,
      h("button", { onclick: () => snooze(0) }, "End snooze"),
    ),
];
