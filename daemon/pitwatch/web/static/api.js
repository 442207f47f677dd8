// Talking to the daemon, and telling the operator how a change went.
import { ask, h, toast } from "./dom.js";
import { guardAgainstDoubleTap } from "./taps.js";

export class Refusal extends Error {}

const PAUSES_BEFORE_ASKING_AGAIN_MS = [300, 1000];
const underWay = new Set();

/** A field as the form labels it, or else its name in words. */
function fieldName(key) {
  const label = document.getElementsByName(key)[0]?.labels?.[0];
  return label?.firstChild.textContent.trim() ?? String(key).replaceAll("_", " ");
}

function explain(detail) {
  if (!Array.isArray(detail)) return detail;
  const mistake = ({ loc, msg }) => `${fieldName(loc.at(-1))}: ${msg.replace(/^(Value error, |Input )/, "")}.`;
  return detail.map(mistake).join(" ");
}

// It keeps this browser's undoing to its own changes.
localStorage.browser ??= crypto.getRandomValues(new Uint32Array(3)).join("-");

async function request(url, options, seconds) {
  const headers = { ...options.headers, "Pitwatch-Browser": localStorage.browser };
  const response = await fetch(url, { ...options, headers, signal: AbortSignal.timeout(seconds * 1000) });
  if (response.ok) return response.json();
  const answer = await response.json().catch(() => ({}));
  throw Object.assign(new Refusal(explain(answer.detail) || `Pitwatch answered ${response.status}.`), {
    status: response.status,
    answer,
  });
}

export const get = (url, seconds = 60) => request(url, {}, seconds);

/** Send a request that may need the token. If its answer is lost, ask again: the key keeps it from being done twice. */
export async function post(url, body = {}) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const pauses = [...PAUSES_BEFORE_ASKING_AGAIN_MS];
  const payload = body instanceof Blob ? body : JSON.stringify(body);
  for (;;) {
    const headers = {
      "Content-Type": "application/json",
      "Idempotency-Key": key,
      Authorization: `Bearer ${encodeURIComponent(localStorage.token ?? "")}`,
    };
    try {
      return await request(url, { method: "POST", headers, body: payload }, 90);
    } catch (error) {
      if (error.status === 401) await askForToken(error);
      else if (error instanceof Refusal || !pauses.length) throw error;
      else await new Promise((resume) => setTimeout(resume, pauses.shift()));
    }
  }
}

async function askForToken(refusal) {
  localStorage.removeItem("token");
  const token = await ask(refusal.message, "Continue", { type: "password" });
  if (!token) throw refusal;
  localStorage.token = token;
}

/** Make a change. Resolves to the answer, or to null once the failure has been shown. */
export async function change(url, body = {}, done = null, send = post) {
  const identity = url + JSON.stringify(body);
  if (underWay.has(identity)) return null;
  underWay.add(identity);
  guardAgainstDoubleTap();
  let answer;
  try {
    answer = await send(url, body);
  } catch (error) {
    const unsure = "Pitwatch did not answer, so this may or may not have been done. Check once it is back.";
    toast(error instanceof Refusal ? `Not done. ${error.message}` : unsure, "", { failure: true });
    return null;
  } finally {
    underWay.delete(identity);
  }
  if (done) toast(done);
  else if (!answer.edit) toast(answer.report ?? "Nothing has changed.");
  else toast(answer.report ?? `${answer.edit.description}.`, h("button", { onclick: () => undo(answer.edit) }, "Undo"));
  dispatchEvent(new CustomEvent("changed", { detail: answer }));
  return answer;
}

export async function undo(edit) {
  const answer = await change(`/api/edits/${edit.id}/undo`, {}, `Undone: ${edit.description}.`);
  if (answer) dispatchEvent(new CustomEvent("undone", { detail: edit }));
}
