// The tabs of controls, and the changes that have been made with them.

import { getElement, createElement, createSection, formatInlineCode } from "./dom.js";
import { widgets } from "./widgets.js";

const INITIALLY_OPEN_GROUPS = 3; // of the lights, and of the objects
const listControls = (panel) => panel?.groups.flatMap((group) => group.controls) ?? [];

export class Inspector {
  changes = {};
  panel = null;
  #tab = "Pipeline";

  constructor(onChange) {
    this.onChange = onChange;
  }

  /** A value that was edited in the file wins over the page's change to it. */
  setPanel(panel) {
    if (this.panel && panel.version !== this.panel.version) {
      const previousValues = new Map(listControls(this.panel).map((control) => [control.key, String(control.value)]));
      const edited = listControls(panel).filter(({ key, value }) => previousValues.get(key) !== String(value));
      this.revertChanges(edited.map(({ key }) => key).filter((key) => key in this.changes));
    }
    this.panel = panel;
    this.#render();
  }

  revertChanges(keys) {
    if (!keys.length) return;
    keys.forEach((key) => this.#deleteChanges(key));
    this.#render();
    this.onChange();
  }

  #deleteChanges(key) {
    for (const name of Object.keys(this.changes))
      if (name === key || name.startsWith(`${key}.`)) delete this.changes[name];
  }

  #render() {
    const focused = document.activeElement.closest("[data-key]")?.dataset.key;
    const tabs = [...new Set(this.panel.groups.map((group) => group.tab))];
    if (!tabs.includes(this.#tab)) this.#tab = tabs[0];
    getElement("tabs").replaceChildren(...tabs.map((tab) => this.#createTabButton(tab)));
    const groups = this.panel.groups.filter((group) => group.tab === this.#tab);
    getElement("groups").replaceChildren(...groups.map((group, index) => this.#createGroup(group, index)));
    if (focused) document.querySelector(`[data-key="${CSS.escape(focused)}"] :is(select, input)`)?.focus();
  }

  #createTabButton(tab) {
    const onclick = () => {
      this.#tab = tab;
      this.#render();
      getElement("groups").scrollTop = 0;
      document.querySelector('[aria-selected="true"]').focus();
    };
    return createElement("button", { role: "tab", ariaSelected: String(tab === this.#tab), onclick }, tab);
  }

  #createGroup({ tab, title, subtitle, note, controls }, index) {
    const noteElement = note && createElement("p", { className: "note" }, formatInlineCode(note));
    return createSection(
      `${tab} ${index}`,
      title,
      subtitle,
      tab === "Pipeline" || index < INITIALLY_OPEN_GROUPS,
      controls.map((control) => this.#createRow(control)),
      noteElement,
    );
  }

  #createRow(control) {
    const { key, type } = control,
      value = this.changes[key] ?? control.value;
    const setValue = (newValue, interactive) => {
      this.#deleteChanges(key); // another stage has other parameters
      if (newValue !== control.value) this.changes[key] = newValue;
      row.classList.toggle("changed", key in this.changes);
      if (type === "stage") this.#render();
      this.onChange(interactive);
    };
    const row = createElement(
      "div",
      { className: control.stage ? "row parameter" : "row" },
      createElement("label", { title: [key, control.doc].join("\n").trim() }, control.label),
      widgets[type](control, value, setValue),
      key === "pipeline.lighting" &&
        control.options[value] &&
        createElement("p", { className: "note" }, formatInlineCode(control.options[value])),
      createElement(
        "button",
        { className: "undo", title: "Revert to the file's value", onclick: () => this.revertChanges([key]) },
        "×",
      ),
    );
    row.dataset.key = key;
    row.classList.toggle("changed", key in this.changes);
    return row;
  }
}
