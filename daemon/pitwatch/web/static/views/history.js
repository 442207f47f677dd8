// Every change that people have made, newest first.
import { change, get } from "../api.js";
import { h, slot } from "../dom.js";
import { moment } from "../format.js";

const PAGE = 100;

function entry(edit) {
  const undo = () => change(`/api/edits/${edit.id}/undo`, { out_of_turn: true }, `Undone: ${edit.description}.`);
  const notes = [
    moment(edit.made_at),
    edit.own && "from this browser",
    edit.undone_at && `undone ${moment(edit.undone_at)}`,
  ];
  return h(
    "li",
    { class: edit.undone_at ? "undone" : null },
    h("div", null, h("p", null, `${edit.description}.`), h("small", null, notes.filter(Boolean).join(" · "))),
    edit.can_be_undone && h("button", { onclick: undo, "data-key": `undo ${edit.id}` }, "Undo"),
  );
}

export function historyView() {
  let limit = PAGE;
  function showMore() {
    limit += PAGE;
    dispatchEvent(new CustomEvent("changed", { detail: {} }));
  }
  const list = slot("section", { class: "card" }, (edits) => [
    edits.length === 0 && h("p", { class: "placeholder" }, "Nobody has changed anything yet."),
    h("ul", { class: "history" }, edits.map(entry)),
    edits.length === limit && h("button", { onclick: showMore }, "Show earlier changes"),
  ]);
  return {
    title: "History",
    element: h("div", { class: "stack" }, h("h1", null, "History"), list),
    load: () => get(`/api/edits?limit=${limit}`),
    show: ({ edits }) => list.show(edits),
    pollMs: 1500,
  };
}
