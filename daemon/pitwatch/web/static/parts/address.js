// A view's choices, kept in the address after a "?", so that Back, a reload and a shared link all show the same.

function parts() {
  const [path, ...query] = location.hash.split("?");
  return { path, choices: new URLSearchParams(query.join("?")) };
}

export const chosen = () => parts().choices;

/** The view's argument, without the choices that the router hands on with it. */
export function withoutChoices(argument) {
  if (!location.hash.includes("?")) return argument;
  const encoded = parts().path.split("/").slice(2).join("/");
  return new URLSearchParams(`name=${encoded.replaceAll("+", "%2B").replaceAll("&", "%26")}`).get("name");
}

/** A value may be a list, and an empty one takes the choice out. A default is `filledIn`, and adds no step to Back. */
export function choose(changes, { filledIn = false } = {}) {
  const { path, choices } = parts();
  for (const [name, values] of Object.entries(changes)) {
    choices.delete(name);
    for (const value of [values ?? []].flat()) if (value !== "") choices.append(name, value);
  }
  const address = choices.size ? `${path}?${choices}` : path;
  if (address === location.hash) return;
  history[filledIn ? "replaceState" : "pushState"](null, "", address);
  if (!filledIn) dispatchEvent(new CustomEvent("changed", { detail: {} }));
}
