// How often people kept the model's verdict.
import { count, number } from "../format.js";

const share = ({ agreed, reviewed }) => `${agreed} of ${reviewed} (${number((100 * agreed) / reviewed)} %)`;

export function agreementText({ reviews_needed: needed, random_sample: sample, others }) {
  const reviewed = sample.reviewed + others.reviewed;
  if (reviewed < needed) return `The model is unchecked on this microscope: ${reviewed} of ${needed} frames reviewed.`;
  return [
    `${count(reviewed, "frame")} reviewed.`,
    sample.reviewed ? `You agreed with the model on ${share(sample)} drawn at random.` : "None was drawn at random.",
    others.reviewed ? `On the doubtful frames and those that you picked, you agreed on ${share(others)}.` : "",
  ].join(" ");
}
