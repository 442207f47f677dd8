// What was entered about a chip, and the form for entering it.
import { change } from "../api.js";
import { choice, h, showForm } from "../dom.js";
import { chipUrl } from "../format.js";

const NUMBERS = {
  energy_mev: "Beam energy (MeV)",
  absorber_al_um: "Aluminium (µm)",
  absorber_tolerance_um: "Its tolerance (µm)",
  etch_hours: "Etch time (h)",
  etch_celsius: "Etch temperature (°C)",
  etch_molarity: "Etch molarity",
  um_per_px: "Scale of all its bursts (µm/px)",
};
const TEXTS = { note: "Note", excluded_because: "Leave out of calibrations, because" };

export const describe = (chip) =>
  [
    `A ${chip.role} chip`,
    chip.energy_mev && `${chip.energy_mev} MeV`,
    chip.absorber_al_um && `behind ${chip.absorber_al_um} µm of aluminium`,
    chip.etch_hours && `etched ${chip.etch_hours} h`,
    chip.note,
    chip.excluded_because && `left out of calibrations: ${chip.excluded_because}`,
  ]
    .filter(Boolean)
    .join(" · ");

/** Only what is edited is sent. A decimal comma is as good as a point. */
export async function editDetails(chip) {
  const edited = {};
  const field =
    (attributes, parse) =>
    ([key, name]) =>
      h(
        "label",
        null,
        name,
        h("input", {
          ...attributes,
          name: key,
          value: chip[key],
          oninput: ({ target }) => {
            edited[key] = target.value.trim() ? parse(target.value.trim()) : null;
          },
        }),
      );
  const numeric = {
    inputmode: "decimal",
    pattern: String.raw`\s*(\d+[.,]?\d*|[.,]\d+)?\s*`,
    title: "A number, without its unit",
  };
  const fields = h(
    "div",
    { class: "fields" },
    choice(
      "Role",
      ["calibration", "shot", "blank"].map((role) => [role, role]),
      chip.role,
      (role) => {
        edited.role = role;
      },
    ),
    Object.entries(NUMBERS).map(field(numeric, (text) => Number(text.replace(",", ".")))),
    Object.entries(TEXTS).map(field({}, String)),
  );
  const save = () => !Object.keys(edited).length || change(chipUrl(chip.id, "/details"), edited);
  await showForm([h("h2", null, chip.id), fields], "Save", save);
}
