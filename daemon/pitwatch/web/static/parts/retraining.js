// Says that the model does not suit this microscope, and what to do about it.
import { h, slot } from "../dom.js";

export const retraining = () =>
  slot("p", { class: "notice", id: "retraining" }, (advice) => [
    `${advice} To teach it, `,
    h("a", { href: "#/review" }, "review"),
    " about 100 frames from several chips, then run ",
    h("code", null, "pitwatch train --out my-model"),
    " with the settings or state folder that Pitwatch uses.",
  ]);
