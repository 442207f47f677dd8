// Is it working, is this burst any good, and is there enough from this chip?
import { get } from "../api.js";
import { h, slot } from "../dom.js";
import { burstName, count, duration, fileName, number, sum } from "../format.js";
import { alertCard, wantsAttention } from "../parts/alert.js";
import { innerWidth } from "../parts/charts.js";
import { focusAid } from "../parts/focus-aid.js";
import { notificationNotices } from "../parts/notices.js";
import { picture } from "../parts/picture.js";
import { result } from "../parts/result.js";
import { retraining } from "../parts/retraining.js";
import { standing } from "../parts/standing.js";
import { strip, verdictCounts } from "../parts/verdicts.js";

const MOST_ALERTS = 2;
const WAITING_WORTH_SAYING = 5;

function healthSentence(status, burst) {
  if (status.problem) return `Not working. ${status.problem}`;
  if (status.catching_up) return `Catching up on ${count(status.catching_up, "file")} saved earlier.`;
  if (status.waiting > WAITING_WORTH_SAYING) return `Working through ${count(status.waiting, "waiting file")}.`;
  if (!burst) return `Working, and waiting for the first frame in ${status.capture_folder}.`;
  return burst.coming_in ? "Working, and a burst is coming in." : "Working, and waiting for the next burst.";
}

const activeAlerts = (active) => [
  active.slice(0, MOST_ALERTS).map(alertCard),
  active.length > MOST_ALERTS && h("a", { href: "#/alerts" }, "More alerts"),
];

const groupingDoubt = (doubt) => [`${doubt} `, h("a", { href: "#/settings/grouping" }, "Check the grouping")];

const burstFrames = (burst) => [
  h(
    "h2",
    null,
    burstName(burst.name),
    h("small", null, burst.coming_in || burst.outcome === "under_way" ? "in progress" : "finished"),
  ),
  strip(burst.frames, burst.frame_count),
  verdictCounts(burst.counts),
];

const latestGoodFrame = (frame) => [
  h("h2", null, "Latest good frame", h("small", null, `${fileName(frame)}, ${count(frame.pits.length, "pit")}`)),
  h("a", { href: `#/frame/${frame.id}`, "aria-label": "Open this frame" }, picture(frame, "preview")),
];

function allFrames({ frames, waiting, heldUp, reviewsLeft }) {
  const review = h("a", { href: "#/review" }, `Review ${count(reviewsLeft, "more frame")}`);
  const unchecked = ["The model is unchecked on this microscope. ", review, " to see how far to trust it."];
  return [
    h("h2", null, "All frames", h("small", null, `${number(sum(frames))} read, ${number(waiting)} waiting`)),
    verdictCounts(frames),
    heldUp.map(({ path, cause }) => h("p", { class: "notice" }, `${path}: ${cause}`)),
    reviewsLeft > 0 && h("p", { class: "quiet" }, unchecked),
  ];
}

const card = (id, draw) => slot("section", { class: "card", id }, draw);
const stack = (...children) => h("div", { class: "stack" }, children);

export function nowView() {
  const sentence = slot("h1", { "aria-live": "polite" }, (text) => text);
  const age = h("p", { class: "quiet" });
  const health = h("div", { class: "health" }, sentence, age);
  const standingCard = card("standing", standing);
  const aid = focusAid();
  const alerts = slot("div", { class: "stack" }, activeAlerts);
  const notifications = slot("div", { class: "stack", id: "notifications" }, notificationNotices);
  const doubt = slot("p", { class: "notice", id: "doubt" }, groupingDoubt);
  const advice = retraining();
  const burstCard = card("burst", burstFrames);
  const chipCard = card("result", (chip, element) => [h("h2", null, "Radii"), result(chip, innerWidth(element))]);
  const frameCard = card("latest", latestGoodFrame);
  const totals = card("totals", allFrames);
  const columns = h("div", { class: "columns" }, stack(burstCard, chipCard), stack(frameCard, totals));

  let latestGood = null;
  return {
    title: "Now",
    element: stack(health, standingCard, aid, alerts, notifications, doubt, advice, columns),
    async load() {
      const asked = [get("/api/now"), get("/api/alerts?limit=3"), get("/api/focus")];
      const [now, { alerts: recent }, focus] = await Promise.all(asked);
      if (now.latest_good?.id !== latestGood?.id || now.latest_good?.image !== latestGood?.image) {
        latestGood = now.latest_good && (await get(`/api/frames/${now.latest_good.id}`));
      }
      return { ...now, focus, active: recent.filter(wantsAttention) };
    },
    show(now, status) {
      // While old files are being read, the chip that comes up is not the one on the stage.
      const current = now.burst && (now.burst.coming_in || !status.catching_up) ? now : null;
      health.classList.toggle("bad", Boolean(status.problem));
      sentence.show(healthSentence(status, now.burst));
      age.textContent = current ? `Last frame ${duration(status.last_frame_age_seconds)} ago` : "";
      standingCard.show(current);
      aid.show(current?.burst.coming_in || !current?.chip.enough.reached ? current?.focus : null);
      alerts.show(now.active);
      notifications.show({ failures: status.delivery_failures, until: status.snoozed_until });
      doubt.show(now.grouping_doubt);
      advice.show(status.retraining_advice);
      burstCard.show(current?.burst);
      chipCard.show(current?.chip);
      frameCard.show(current && latestGood);
      const { frames, waiting, held_up: heldUp } = status;
      totals.show({ frames, waiting, heldUp, reviewsLeft: status.reviews_needed - status.reviewed });
    },
  };
}
