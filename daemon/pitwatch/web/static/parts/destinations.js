// Where notifications go. An address holds a secret, so it is never shown again once saved.
import { change } from "../api.js";
import { h, showForm, slot } from "../dom.js";

export const testButton = (destinations) =>
  h(
    "button",
    { disabled: !destinations.length, onclick: () => change("/api/alerts/test", {}, "A test is on its way.") },
    "Send a test",
  );

function add() {
  const url = h("input", {
    name: "url",
    required: true,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const help = h(
    "p",
    { class: "quiet" },
    "For a phone, install the ntfy app, subscribe to a topic that nobody could guess, and enter ntfys://that-topic. " +
      "Any Apprise URL works, such as for e-mail or Telegram. It is not shown again.",
  );
  const save = () => change("/api/settings/destinations", { url: url.value }, "Added. Send a test to try it.");
  showForm([h("label", null, "Notification address", url), help], "Add", save);
}

function remove({ id, label }) {
  const question = h("p", null, `Remove ${label}? To get it back, you will need to enter its address again.`);
  showForm(question, "Remove", () => change(`/api/settings/destinations/${id}/remove`, {}, "Removed."));
}

export const destinationsCard = (overruled) =>
  slot("section", { class: "card", id: "destinations" }, ({ destinations, fixed_by: { "alerts.urls": origin } }) => [
    h("h2", null, "Notifications"),
    !destinations.length && h("p", null, "Alerts are shown on this page, and sent nowhere."),
    destinations.map((each) =>
      h("p", { class: "heading" }, each.label, !origin && h("button", { onclick: () => remove(each) }, "Remove")),
    ),
    origin && h("p", { class: "quiet" }, overruled(origin)),
    h(
      "div",
      { class: "buttons" },
      !origin && h("button", { onclick: add }, "Add an address"),
      testButton(destinations),
    ),
  ]);
