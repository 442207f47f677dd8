// Words and numbers as the page shows them.

export const number = (value, digits = 0) =>
  value
    .toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits })
    .replaceAll(",", "\u202f");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const sum = (counts) => Object.values(counts).reduce((total, value) => total + value, 0);

export function duration(seconds) {
  if (seconds < 90) return `${Math.floor(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

export const moment = (time) =>
  new Date(time * 1000).toLocaleString("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

/** "2" and "burst2" are both "Burst 2". */
export const burstName = (name) => name.replace(/^(burst[\s_.#-]*)?(?=\d)/i, "Burst ");

export const fileName = (frame) => frame.path.split("/").pop() + (frame.page ? ` page ${frame.page}` : "");

export const chipLink = (id) => `#/chip/${encodeURIComponent(id)}`;

export const chipUrl = (id, action = "") => `/api/chip${action}?id=${encodeURIComponent(id)}`;
