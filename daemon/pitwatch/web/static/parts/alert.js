// One alert, with what became of its notifications.
import { change } from "../api.js";
import { h } from "../dom.js";
import { chipLink, count, moment } from "../format.js";

export const wantsAttention = (alert) => alert.active && !alert.acknowledged;

function delivery({ destination, state, attempts, title }) {
  const pending = attempts ? `failed ${count(attempts, "time")}, will try again` : "waiting to be sent";
  return `${destination}${title.includes("recovered") ? ", recovery" : ""}: ${state === "pending" ? pending : state}`;
}

export function alertCard(alert) {
  const state = !alert.active ? "over" : alert.acknowledged ? "acknowledged" : "active";
  const notes = [
    moment(alert.raised_at),
    ...alert.deliveries.map(delivery),
    ...(alert.unsent_because ? [`not sent: ${alert.unsent_because}`] : []),
  ];
  const acknowledge = () => change(`/api/alerts/${alert.id}/acknowledge`, {}, "Acknowledged.");
  return h(
    "article",
    { class: `alert ${state}` },
    h(
      "div",
      null,
      h("h3", null, alert.kind[0].toUpperCase() + alert.kind.slice(1).replaceAll("_", " "), h("small", null, state)),
      h("p", null, alert.message),
      h("p", { class: "quiet" }, notes.join(" · ")),
    ),
    h(
      "div",
      { class: "buttons" },
      alert.chip != null && h("a", { href: chipLink(alert.chip) }, "Open chip"),
      wantsAttention(alert) &&
        h("button", { onclick: acknowledge, "data-key": `acknowledge ${alert.id}` }, "Acknowledge"),
    ),
  );
}
