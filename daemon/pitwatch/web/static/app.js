// Chooses the view, keeps it fresh, and says so loudly when it is not.
import { get, Refusal, undo } from "./api.js";
import { h, slot } from "./dom.js";
import { count, duration } from "./format.js";
import { alertsView } from "./views/alerts.js";
import { chipView } from "./views/chip.js";
import { chipsView } from "./views/chips.js";
import { frameView } from "./views/frame.js";
import { historyView } from "./views/history.js";
import { nowView } from "./views/now.js";
import { physicsView } from "./views/physics.js";
import { pitsView } from "./views/pits.js";
import { reviewView } from "./views/review.js";
import { settingsView } from "./views/settings.js";
import { setupView } from "./views/setup.js";
import { spectrumView } from "./views/spectrum.js";

// A view is { title, element, load(), show(data, status), onKey?(key), close?(), pollMs? }.
const VIEWS = {
  now: nowView,
  chips: chipsView,
  chip: chipView,
  frame: frameView,
  pits: pitsView,
  history: historyView,
  physics: physicsView,
  spectrum: spectrumView,
  review: reviewView,
  alerts: alertsView,
  settings: settingsView,
  setup: setupView,
};
const POLL_MS = 400;
const LOST_AFTER_MS = 5000;

const byId = (id) => document.getElementById(id);
const missing = h("p", { class: "notice" });
const footer = slot("div", null, ({ edit, about }) => [
  edit && h("p", null, `Your last change: ${edit.description}. `, h("button", { onclick: () => undo(edit) }, "Undo")),
  h("p", null, h("a", { href: "#/history" }, "History of changes"), ` · ${about}`),
]);
let view;
let lastEdit;
let heardAt = performance.now();
let unreachable = false;
let refreshes = 0;

/** An address typed by hand may hold a bare "%". */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function route() {
  const [, name, ...argument] = location.hash.split("/");
  const known = Object.hasOwn(VIEWS, name) ? name : "now";
  view?.close?.();
  view = VIEWS[known](decoded(argument.join("/")));
  missing.hidden = true;
  byId("view").replaceChildren(missing, view.element);
  byId("view").focus({ preventScroll: true });
  scrollTo(0, 0);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.view.split(" ").includes(known) ? "page" : null;
  }
  refresh();
}

async function refresh() {
  const [current, turn] = [view, ++refreshes];
  try {
    const [status, data] = await Promise.all([
      get("/api/status", LOST_AFTER_MS / 1000),
      current.load().catch((error) => (error.status === 404 || error.status === 422 ? error : Promise.reject(error))),
    ]);
    if (turn !== refreshes) return; // a newer answer is on its way
    [heardAt, unreachable] = [performance.now(), false];
    showStatus(status);
    current.element.hidden = data instanceof Refusal;
    missing.hidden = !current.element.hidden;
    if (current.element.hidden) missing.textContent = data.message;
    else current.show(data, status);
  } catch (error) {
    unreachable = true;
    console.warn(error);
  }
  showConnection();
}

function showStatus(status) {
  lastEdit = status.edit;
  document.title = `${status.active_alerts ? `(${status.active_alerts}) ` : ""}${view.title} · Pitwatch`;
  byId("alert-count").textContent = status.active_alerts;
  byId("alert-count").hidden = !status.active_alerts;
  byId("problem").hidden = !status.problem || view.title === "Now";
  if (byId("problem").textContent !== status.problem) byId("problem").textContent = status.problem;
  const ignored = status.ignored ? ` · ${count(status.ignored, "other file")} ignored` : "";
  const about = `Pitwatch ${status.version} · model ${status.model} · folder ${status.capture_folder}${ignored}`;
  footer.show({ edit: status.edit, about });
}

function showConnection() {
  const silence = performance.now() - heardAt;
  const lost = unreachable || silence > LOST_AFTER_MS;
  document.body.classList.toggle("stale", lost);
  byId("lost").hidden = !lost;
  if (!lost) return;
  document.title = "No contact · Pitwatch";
  byId("lost").textContent = `No contact with Pitwatch for ${duration(silence / 1000)}. What you see is out of date.`;
}

async function poll() {
  await refresh();
  setTimeout(poll, view.pollMs ?? POLL_MS);
}

addEventListener("hashchange", route);
addEventListener("changed", ({ detail }) => {
  if ("edit" in detail) lastEdit = detail.edit;
  refresh();
});
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, dialog")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.repeat && key.length === 1) return;
  if (key === "u" && lastEdit) undo(lastEdit);
  else view.onKey?.(key);
});
setInterval(showConnection, 1000);
byId("footer").append(footer);
route();
poll();
