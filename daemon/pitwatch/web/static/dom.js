// Building the page. Children are only ever added as text or nodes, so users' names cannot become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => [children].flat(Infinity).filter((child) => child != null && child !== false);

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** An element that is redrawn only when its data or width changes, and keeps the keyboard's place when it is. */
export function slot(tag, attributes, draw) {
  const element = h(tag, attributes);
  let shown;
  element.show = (data) => {
    const key = JSON.stringify([data, window.innerWidth]);
    if (key === shown) return;
    shown = key;
    const focused = element.contains(document.activeElement) ? identity(document.activeElement) : null;
    element.replaceChildren(...present(data == null ? [] : draw(data, element)));
    const controls = focused ? [...element.querySelectorAll("a, button, select, [tabindex]")] : [];
    controls.find((control) => identity(control) === focused)?.focus({ preventScroll: true });
  };
  return element;
}

const identity = (control) => control.dataset.key ?? control.getAttribute("href") ?? control.textContent;

/**
 * Show a form. Resolves to whether it was confirmed. With `save`, it stays open with its typing until that resolves to
 * something true, and a failed change is explained inside it.
 */
export function showForm(fields, confirm, save = () => true) {
  async function submit(event) {
    event.preventDefault();
    if (await save()) dialog.close("yes");
  }
  const buttons = h(
    "div",
    { class: "buttons" },
    h("button", { class: "primary" }, confirm),
    h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
  );
  const failure = h("p", { class: "notice bad failure", role: "alert" });
  const dialog = h("dialog", null, h("form", { onsubmit: submit }, fields, failure, buttons));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

let toastTimer;

/** Say how something went. A failure goes into the open form, if there is one, which would hide the toast. */
export function toast(message, action = "", { failure = false } = {}) {
  const inForm = failure && document.querySelector("dialog[open] .failure");
  if (inForm) {
    inForm.textContent = message;
    inForm.scrollIntoView({ block: "nearest" });
    return;
  }
  const element = document.getElementById("toast");
  element.replaceChildren(h("span", null, message), action);
  element.hidden = false;
  clearTimeout(toastTimer);
  const hide = () => {
    element.hidden = true;
  };
  toastTimer = setTimeout(hide, Math.max(8000, 90 * message.length));
}

/** Ask for one line of text. Resolves to null if cancelled. */
export async function ask(question, confirm, { type = "text", choices = [] } = {}) {
  const input = h("input", { type, required: true, list: "choices", autocomplete: "off" });
  const list = h(
    "datalist",
    { id: "choices" },
    choices.map((value) => h("option", { value })),
  );
  return (await showForm([h("label", null, question, input), list], confirm)) ? input.value : null;
}

/** A labelled choice. `options` are pairs of value and text. */
export const choice = (name, options, chosen, onChoose) =>
  h(
    "label",
    null,
    `${name} `,
    h(
      "select",
      { "data-key": name, onchange: (event) => onChoose(event.target.value) },
      options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
    ),
  );
