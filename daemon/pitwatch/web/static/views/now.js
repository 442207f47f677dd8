// Is it working, is this burst any good, and is there enough from this chip?
import { get } from "../api.js";
import { h, slot } from "../dom.js";
import { burstName, chipLink, count, duration, fileName, number, sum } from "../format.js";
import { alertCard, wantsAttention } from "../parts/alert.js";
import { innerWidth } from "../parts/charts.js";
import { picture } from "../parts/picture.js";
import { result } from "../parts/result.js";
import { retraining } from "../parts/retraining.js";
import { strip, verdictCounts } from "../parts/verdicts.js";

const MOST_ALERTS = 2;

function healthSentence(status, burst) {
  if (status.problem) return `Not working. ${status.problem}`;
  if (status.waiting > 5) return `Working through ${count(status.waiting, "waiting file")}.`;
  if (!burst) return `Working, and waiting for the first frame in ${status.capture_folder}.`;
  return burst.ended ? "Working, and waiting for the next burst." : "Working, and a burst is coming in.";
}

export function nowView() {
  const sentence = slot("h1", { "aria-live": "polite" }, (text) => text);
  const age = h("p", { class: "quiet" });
  const health = h("div", { class: "health" }, sentence, age);
  const alerts = slot("div", { class: "stack" }, (active) => [
    active.slice(0, MOST_ALERTS).map(alertCard),
    active.length > MOST_ALERTS && h("a", { href: "#/alerts" }, "More alerts"),
  ]);
  const burstCard = slot("section", { class: "card", id: "burst" }, ({ burst, needed }) => [
    h(
      "h2",
      null,
      burstName(burst.name),
      h("small", null, burst.excluded ? "excluded" : burst.ended ? "finished" : "in progress"),
    ),
    h(
      "p",
      { class: "lead" },
      h("b", null, `${burst.counts.good} good of ${burst.frames.length}`),
      `; a burst needs ${needed}.`,
    ),
    strip(burst.frames),
    verdictCounts(burst.counts),
  ]);
  const chipCard = slot("section", { class: "card", id: "result" }, (chip, card) => [
    h("h2", null, h("a", { href: chipLink(chip.id) }, chip.id)),
    result(chip, innerWidth(card)),
  ]);
  const frameCard = slot("section", { class: "card", id: "latest" }, (frame) => [
    h("h2", null, "Latest good frame", h("small", null, `${fileName(frame)}, ${count(frame.pits.length, "pit")}`)),
    h("a", { href: `#/frame/${frame.id}`, "aria-label": "Open this frame" }, picture(frame, "preview")),
  ]);
  const totals = slot("section", { class: "card", id: "totals" }, ({ frames, waiting, heldUp, reviewed, needed }) => [
    h("h2", null, "All frames", h("small", null, `${number(sum(frames))} read, ${number(waiting)} waiting`)),
    verdictCounts(frames),
    heldUp.map(({ path, cause }) => h("p", { class: "notice" }, `${path}: ${cause}`)),
    reviewed < needed &&
      h(
        "p",
        { class: "quiet" },
        "The model is unchecked on this microscope. ",
        h("a", { href: "#/review" }, `Review ${needed - reviewed} more frames`),
        " to see how far to trust it.",
      ),
  ]);

  const advice = retraining();

  let latestGood = null;
  return {
    title: "Now",
    element: h(
      "div",
      { class: "stack" },
      health,
      alerts,
      advice,
      h(
        "div",
        { class: "columns" },
        h("div", { class: "stack" }, burstCard, chipCard),
        h("div", { class: "stack" }, frameCard, totals),
      ),
    ),
    async load() {
      const [now, { alerts: recent }] = await Promise.all([get("/api/now"), get("/api/alerts?limit=3")]);
      if (now.latest_good?.id !== latestGood?.id || now.latest_good?.image !== latestGood?.image) {
        latestGood = now.latest_good && (await get(`/api/frames/${now.latest_good.id}`));
      }
      return { ...now, active: recent.filter(wantsAttention) };
    },
    show(now, status) {
      health.classList.toggle("bad", Boolean(status.problem));
      sentence.show(healthSentence(status, now.burst));
      age.textContent = now.burst ? `Last frame ${duration(status.last_frame_age_seconds)} ago` : "";
      alerts.show(now.active);
      advice.show(status.retraining_advice);
      burstCard.show(now.burst && { burst: now.burst, needed: now.min_good_frames });
      chipCard.show(now.chip);
      frameCard.show(latestGood);
      const { frames, waiting, held_up: heldUp, reviewed, reviews_needed: needed } = status;
      totals.show({ frames, waiting, heldUp, reviewed, needed });
    },
  };
}
