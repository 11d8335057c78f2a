// One input for each type of control. Each takes the control, its value, and setValue(value, interactive).

import { createElement } from "./dom.js";

const SLIDER_STEPS = 1000;
const formatNumber = (value) => (value === null ? "" : Number(value.toPrecision(4)));

function createSlider(control, value, setValue, name = control.label) {
  const [low, high] = control.slider_range,
    isInteger = control.type === "integer",
    exponent = control.is_cubic ? 3 : 1;
  const range = createElement("input", {
    type: "range",
    min: 0,
    max: isInteger ? high - low : SLIDER_STEPS,
    ariaLabel: name,
  });
  const field = createElement("input", {
    type: "number",
    step: isInteger ? 1 : "any",
    ariaLabel: name,
    placeholder: "auto",
  });
  const updateTrack = () => range.style.setProperty("--fraction", `${(100 * range.value) / range.max}%`);
  const displayValue = (number) => {
    field.value = formatNumber(number);
    range.value = range.max * Math.max((number - low) / (high - low), 0) ** (1 / exponent);
    updateTrack();
  };
  range.oninput = () => {
    const decimalCount = isInteger ? 0 : Math.min(Math.max(Math.ceil(Math.log10(SLIDER_STEPS / (high - low))), 0), 100);
    const number = Number((low + (high - low) * (range.value / range.max) ** exponent).toFixed(decimalCount));
    field.value = formatNumber(number);
    updateTrack();
    setValue(Math.min(Math.max(number, low), high), true);
  };
  field.onchange = () => {
    if (Number.isNaN(field.valueAsNumber)) return;
    const number = isInteger ? Math.round(field.valueAsNumber) : field.valueAsNumber;
    displayValue(number);
    setValue(number);
  };
  displayValue(value);
  return createElement("div", { className: "slider" }, range, field);
}

function createVectorInput(control, value, setValue) {
  const createAxisSlider = (name, axis) =>
    createSlider(
      control,
      value[axis],
      (number, interactive) => setValue((value = value.with(axis, number)), interactive),
      `${control.label} ${name}`,
    );
  return createElement("div", { className: "vector" }, [..."xyzw"].slice(0, value.length).map(createAxisSlider));
}

function createColorPicker(control, value, setValue) {
  const picker = createElement("input", { type: "color", value: value.slice(0, 7), ariaLabel: control.label });
  const text = createElement("span", {}, value);
  picker.oninput = () => setValue((text.textContent = picker.value + value.slice(7)), true); // a picker has no alpha
  return createElement("div", { className: "color" }, picker, text);
}

function createMenu(control, value, setValue) {
  const placeholder = value === null && createElement("option", { value: "", disabled: true }, "automatic");
  const options = Object.entries(control.options).map(([name, title]) =>
    createElement("option", { value: name, title }, name),
  );
  const select = createElement(
    "select",
    { ariaLabel: control.label, title: control.options[value] ?? "" },
    placeholder,
    options,
  );
  select.value = value ?? "";
  select.onchange = () => setValue(select.value);
  return select;
}

function createSwitch(control, value, setValue) {
  const checkbox = createElement("input", {
    type: "checkbox",
    role: "switch",
    checked: value,
    ariaLabel: control.label,
  });
  checkbox.onchange = () => setValue(checkbox.checked);
  return checkbox;
}

export const widgets = {
  number: createSlider,
  integer: createSlider,
  vector: createVectorInput,
  color: createColorPicker,
  stage: createMenu,
  choice: createMenu,
  switch: createSwitch,
};
