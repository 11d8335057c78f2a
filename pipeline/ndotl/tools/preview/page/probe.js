// Renders a probe's report: fragments, lights, blends, effects and output encoding.

import { createElement, createSection, formatInlineCode } from "./dom.js";

const SURFACE_FIELDS = ["position", "normal", "view", "uv", "depth", "albedo", "alpha"];
const HIDDEN_FIELDS = ["face_normal", "tangent", "bitangent", "uv1"];
const COLOR_FIELDS = ["albedo", "specular", "emission"];
const LIGHT_FIELD_LABELS = {
  direction: "L",
  distance: "distance",
  n_dot_l: "N·L",
  attenuation: "attenuation",
  cone: "cone",
  shadow: "shadow",
};

/** `showWatch(name)` shows a watched value over the whole frame. */
export function renderProbe(probe, linear, showWatch) {
  if (!probe)
    return [
      createElement(
        "p",
        { className: "empty" },
        "Click a pixel to see why it has its colour: the surface, each light, each blend and effect, and the final bytes.",
      ),
    ];

  function renderSwatch(color) {
    const element = createElement("span", { className: "swatch" });
    element.style.background = `color(${linear ? "srgb-linear" : "srgb"} ${color.slice(0, 3).join(" ")})`;
    return element;
  }
  const renderValue = (label, numbers, kind = "", badge = null) =>
    createElement(
      "div",
      { className: `value ${kind}` },
      createElement("span", { title: label }, label),
      badge,
      [numbers].flat().map(renderNumber),
    );
  const renderColor = (label, numbers, kind) => renderValue(label, numbers.slice(0, 3), kind, renderSwatch(numbers));
  const renderReason = (text, kind = "") => createElement("p", { className: `why ${kind}` }, formatInlineCode(text));

  function renderLight(each, label = each.label) {
    const fields = Object.entries(LIGHT_FIELD_LABELS).filter(([key]) => each[key] !== null);
    return [
      each.contribution ? renderColor(label, each.contribution, "light") : renderValue(label, [], "light"),
      each.why ? renderReason(each.why) : fields.map(([key, name]) => renderValue(name, each[key], "minor")),
      each.corners?.map((vertex, index) => renderLight(vertex, `at vertex ${index}`)),
    ];
  }

  function renderPass(each, key) {
    const draws = each.draws.map((draw) => [
      draw.fog > 0 && renderValue("fog", draw.fog, "light"),
      renderColor(`after ${each.stages.blend}`, draw.result, "light"),
      each.stages.blend !== "replace" && [
        renderColor("source", draw.source, "minor"),
        renderColor("destination", draw.destination, "minor"),
      ],
      draw.source[3] !== 1 && renderValue("alpha", draw.source[3], "minor"),
    ]);
    const base = each.base && renderColor("base term", each.base, "light");
    const { program } = each;
    const writtenChannels = [..."RGBA"].filter((_, index) => each.color_mask[index]).join("");
    return createSection(
      key,
      `Pass ${each.name}`,
      program ? each.stages.program : each.stages.lighting,
      true,
      base,
      each.lights.map((light) => renderLight(light)),
      program && [
        renderColor("program", program.color, "light"),
        program.depth !== null && renderValue("depth", program.depth, "minor"),
      ],
      draws,
      writtenChannels !== "RGBA" && renderColor(`after color_mask ${writtenChannels}`, each.color, "light"),
    );
  }

  function renderFragment(each, index) {
    const surface = each.passes[0].surface,
      samples = probe.output.samples.length;
    const materialFields = Object.keys(surface).filter(
      (name) => !SURFACE_FIELDS.includes(name) && !HIDDEN_FIELDS.includes(name),
    );
    const renderFields = (names) =>
      names.map((name) => (COLOR_FIELDS.includes(name) ? renderColor : renderValue)(name, surface[name]));
    const coverage = each.samples.length < samples ? `, ${each.samples.length} of ${samples} samples` : "";
    const subtitle = `triangle ${each.triangle}${each.face === "back" ? ", back face" : ""}${coverage}`;
    return [
      createSection(
        `surface ${index}`,
        each.object.name ?? each.object.label,
        subtitle,
        true,
        renderValue("weights", each.weights),
        renderFields(SURFACE_FIELDS),
      ),
      createSection(`material ${index}`, "Material", "", false, renderFields(materialFields)),
      each.passes.map((pass, passIndex) => renderPass(pass, `pass ${index} ${passIndex}`)),
    ];
  }

  const renderEffect = ({ label, color, passes }) => [
    color ? renderColor(label, color, "light") : renderReason(`${label} writes no \`color\` that the frame uses`),
    passes.length > 1 && passes.map((pass) => renderColor(pass.writes, pass.color, "minor")),
  ];

  const renderWatch = ({ name, value: numbers, light, effect, corner, source }) => {
    const query = `${name}${source ? `:${source.line}` : ""}${source && light !== null ? `@${light}` : ""}`;
    const button = createElement(
      "button",
      { className: "quiet", title: "Show it for the whole frame", onclick: () => showWatch(query) },
      "show",
    );
    const label = [
      name,
      source && `line ${source.line}`,
      light !== null && `light ${light}`,
      effect !== null && `effect ${effect}`,
      corner !== null && `vertex ${corner}`,
    ];
    return renderValue(label.filter(Boolean).join(", "), numbers, "", button);
  };

  const { output, image } = probe;
  const drawnObjects = new Set(probe.fragments.map((each) => each.object.index));
  const skipped = new Map(
    probe.skipped
      .filter((each) => !drawnObjects.has(each.object.index) || ["discarded", "stencil"].includes(each.reason))
      .map((each) => [`${each.object.label}: ${each.why}`, each.watches]),
  );
  const badge = createElement("span", { className: "swatch" });
  badge.style.background = `rgb(${image.slice(0, 3).join(" ")} / ${image[3] / 255})`;
  return [
    createElement(
      "div",
      { className: "pixel" },
      badge,
      createElement(
        "div",
        {},
        createElement("b", {}, `Pixel ${probe.pixel.join(", ")}`),
        createElement("p", {}, `RGBA ${image.join(" ")}`),
      ),
    ),
    probe.nan && renderReason(probe.nan.message, "wide"),
    probe.watches.length > 0 && createSection("watches", "Watches", "", true, probe.watches.map(renderWatch)),
    probe.fragments.map(renderFragment),
    !probe.fragments.length &&
      createSection("nothing", "Nothing is drawn here", "", true, renderColor("background", probe.background)),
    skipped.size > 0 &&
      createSection(
        "skipped",
        "Not drawn",
        "",
        true,
        [...skipped].map(([text, watches]) => [renderReason(text), watches.map(renderWatch)]),
      ),
    probe.effects.length > 0 &&
      createSection(
        "effects",
        "Effects",
        "",
        true,
        renderColor("before effects", output.mean),
        probe.effects.map(renderEffect),
      ),
    createSection(
      "output",
      "Output",
      output.tonemap,
      true,
      renderColor("color", probe.effects.length > 0 ? probe.color : output.mean),
      renderColor("tone-mapped", output.tone_mapped),
      renderValue(output.encoding === "srgb" ? "sRGB" : "not encoded", output.encoded.slice(0, 3)),
      renderValue("bytes", image.slice(0, 3).map(String)),
    ),
  ]
    .flat(Infinity)
    .filter(Boolean);
}

function renderNumber(number) {
  const magnitude = Math.abs(number);
  let text = String(number ?? "NaN");
  if (typeof number === "number") {
    const isFixedPoint = (magnitude >= 5e-4 || magnitude < 1e-6) && magnitude < 1e5;
    text = isFixedPoint
      ? (Number(number.toFixed(3)) + 0).toFixed(magnitude < 10 ? 3 : magnitude < 1000 ? 1 : 0)
      : number.toExponential(0);
  }
  return createElement("code", { title: String(number) }, text);
}
