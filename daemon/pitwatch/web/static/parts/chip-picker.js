// Picking a chip from a list. A new one has to be asked for, so that a slip of the keys cannot make one.
import { get } from "../api.js";
import { h } from "../dom.js";

const NEW = "/"; // no chip can have this name
const byName = (a, b) => a.localeCompare(b, "en", { numeric: true });

/** Resolves to the fields. Their `chosen()` gives { chip, new }. */
export async function chipPicker(question, except, { mayBeNew }) {
  const { names, emptied } = await get("/api/chips/names");
  const offered = [...names, ...(mayBeNew ? emptied : [])].filter((name) => name !== except).sort(byName);
  const series = except.slice(0, except.lastIndexOf("/") + 1);
  const name = h("input", { name: "chip", value: series, autocomplete: "off", required: true, disabled: true });
  const naming = h("label", { hidden: true }, "Name of the new chip, with its series", name);

  function showNaming() {
    name.disabled = list.value !== NEW;
    naming.hidden = name.disabled;
    if (!name.disabled) name.focus();
  }
  const list = h(
    "select",
    { required: true, onchange: showNaming },
    h("option", { value: "" }, "Choose a chip"),
    mayBeNew && h("option", { value: NEW }, "A new chip…"),
    offered.map((value) => h("option", { value }, value)),
  );
  const fields = h("fieldset", { class: "picker" }, h("label", null, question, list), naming);
  fields.chosen = () => (list.value === NEW ? { chip: name.value.trim(), new: true } : { chip: list.value });
  return fields;
}
