// What is done once for each microscope and objective.
import { get } from "../api.js";
import { h } from "../dom.js";
import { agreementText } from "../parts/agreement.js";
import { focusCard } from "../parts/setup-focus.js";
import { scaleCard } from "../parts/setup-scale.js";

export function setupView() {
  const cards = [focusCard(), scaleCard()];
  const agreement = h("p");
  const check = h(
    "section",
    { class: "card", id: "setup-check" },
    h("h2", null, "3. Check"),
    agreement,
    h("p", null, h("a", { href: "#/review" }, "Review frames"), " from an ordinary burst, with one key each."),
  );
  return {
    title: "Set up",
    element: h("div", { class: "stack narrow" }, h("h1", null, "Set up this microscope"), cards, check),
    pollMs: 2000,
    load: () => Promise.all([get("/api/setup"), get("/api/agreement")]),
    show([setup, agreed]) {
      for (const card of cards) card.show(setup);
      agreement.textContent = agreementText(agreed);
    },
  };
}
