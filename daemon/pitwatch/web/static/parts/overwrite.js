// The question that a burst raises by overwriting finished frames.
import { change } from "../api.js";
import { h, showForm } from "../dom.js";
import { count } from "../format.js";
import { chipPicker } from "./chip-picker.js";
import { radios } from "./conflicts.js";

const ANSWERS = {
  same_chip: "More of the same chip. The old frames and the new ones all count.",
  another_chip: "Another chip. The new frames go to it, and the old ones count here again.",
  retake: "A retake. The new frames count in place of those that they overwrote.",
  mistake: "A mistake. The old frames count again, and the new ones do not.",
};

export const ANSWER_TAGS = { same_chip: "both kept", retake: "retake", mistake: "not counted" };

export async function answerOverwrite(burstId, chip) {
  const options = radios("answer", ANSWERS);
  const picker = await chipPicker("Which chip are they of?", chip, { mayBeNew: true });
  function showPicker() {
    picker.disabled = options.chosen() !== "another_chip";
    picker.hidden = picker.disabled;
  }
  options.addEventListener("change", showPicker);
  showPicker();
  function save() {
    const other = picker.disabled ? {} : picker.chosen();
    return change(`/api/bursts/${burstId}/answer`, { answer: options.chosen(), ...other });
  }
  await showForm([h("h2", null, "What are the new frames?"), options, picker], "Save", save);
}

export function questionCard(question) {
  const overwritten = count(question.overwritten, "finished frame");
  const answer = () => answerOverwrite(question.burst_id, question.chip);
  return h(
    "div",
    { class: "notice question" },
    h(
      "p",
      null,
      h("b", null, `New files have overwritten ${overwritten} of this chip. `),
      "The results of both are kept. Until you say what the new frames are, the figures below may be of two chips.",
    ),
    h("button", { class: "primary", onclick: answer, "data-key": `answer ${question.burst_id}` }, "Say what they are"),
  );
}
