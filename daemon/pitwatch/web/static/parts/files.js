// Sending a file to the daemon, and getting an export from it.
import { change, get } from "../api.js";
import { h, slot } from "../dom.js";
import { upload } from "./conflicts.js";

export function uploadButton(text, accept, url, done = null) {
  const input = h("input", {
    type: "file",
    accept,
    hidden: true,
    async onchange() {
      if (input.files.length) await upload(url, input.files[0], done);
      input.value = "";
    },
  });
  return [h("button", { onclick: () => input.click() }, text), input];
}

export function exportControl(name) {
  const start = () => change("/api/export", { name }, "The export has started.");
  const element = slot("span", { class: "buttons" }, ({ state, progress, cause, missing_pictures: missing }) => [
    state === "running" && h("progress", { value: progress, "aria-label": "Export" }),
    state === "ready" && h("a", { href: "/api/export/export.zip", download: true }, "Download export"),
    state === "ready" && missing > 0 && h("span", { class: "flag" }, `Pictures that were missing: ${missing}`),
    state === "failed" && h("span", { class: "flag" }, `The export failed: ${cause}`),
    h("button", { onclick: start, disabled: state === "running" }, "Export"),
  ]);
  return {
    element,
    async refresh() {
      const status = await get("/api/export");
      element.show(status.name === name ? status : {});
    },
  };
}
