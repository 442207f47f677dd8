// Talking to the daemon, and telling the operator how a change went.
import { ask, h } from "./dom.js";

export class Refusal extends Error {}

async function request(url, options, seconds) {
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(seconds * 1000) });
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  const mistakes = Array.isArray(body.detail) && body.detail.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}.`).join(" ");
  const detail = mistakes || body.detail || `The daemon answered ${response.status}.`;
  throw Object.assign(new Refusal(detail), { status: response.status });
}

export const get = (url, seconds = 60) => request(url, {}, seconds);

/** Make a change. Resolves to the answer, or to null once the failure has been shown. */
export async function change(url, body = {}, done = null) {
  const headers = {
    "Content-Type": "application/json",
    Authorization: `Bearer ${encodeURIComponent(localStorage.token ?? "")}`,
  };
  try {
    const answer = await request(
      url,
      { method: "POST", headers, body: body instanceof Blob ? body : JSON.stringify(body) },
      90,
    );
    if (done) toast(done);
    else
      toast(answer.report ?? `${answer.edit.description}.`, h("button", { onclick: () => undo(answer.edit) }, "Undo"));
    dispatchEvent(new CustomEvent("changed", { detail: answer }));
    return answer;
  } catch (error) {
    const token = error.status === 401 && (await ask(error.message, "Continue", { type: "password" }));
    if (token) {
      localStorage.token = token;
      return change(url, body, done);
    }
    toast(`Not done. ${error instanceof Refusal ? error.message : "The daemon does not answer."}`);
    return null;
  }
}

export async function undo(edit) {
  const answer = await change(`/api/edits/${edit.id}/undo`, {}, `Undone: ${edit.description}.`);
  if (answer) dispatchEvent(new CustomEvent("undone", { detail: edit }));
}

let toastTimer;

function toast(message, action = "") {
  const element = document.getElementById("toast");
  element.replaceChildren(h("span", null, message), action);
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(
    () => {
      element.hidden = true;
    },
    Math.max(8000, 90 * message.length),
  );
}
