// Holds the page's state, and wires its parts together.

import { getElement, createElement, formatInlineCode } from "./dom.js";
import { Inspector } from "./inspector.js";
import { connect } from "./connection.js";
import { Orbit } from "./orbit.js";
import { getPixelBytes, drawFrame, moveMarker, getPixelAt, layoutViewport, getViewportSize } from "./viewport.js";
import { renderProbe } from "./probe.js";

const ARROW_KEY_OFFSETS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const canvas = getElement("canvas");
let view = { channel: "image", watch: null },
  probe = null,
  hovered = null,
  fitsWindow = false;

const inspector = new Inspector((interactive) => refreshView(interactive));
const orbit = new Orbit(canvas, { onMove: () => refreshView(true), onClick: (event) => setProbe(getPixelAt(event)) });
const requestFrame = connect({
  getState: () => ({
    ...view,
    changes: inspector.changes,
    camera: orbit.camera,
    size: fitsWindow ? getViewportSize() : null,
    probe,
    panel: inspector.panel?.id ?? "",
  }),
  onFrame,
  onDetails,
  onOnline: (online) =>
    showError(online ? null : "Start it again, and this page will reconnect.", "The preview has stopped", "Offline"),
  onBusy: (busy) => getElement("busy").classList.toggle("on", busy),
});

function refreshView(interactive) {
  const changeCount = Object.keys(inspector.changes).length + Boolean(orbit.camera);
  setText("count", changeCount);
  getElement("count").hidden = getElement("revert").disabled = !changeCount;
  getElement("home").disabled = !orbit.camera;
  requestFrame(interactive);
}

function onFrame(report, bytes) {
  if (report.panel && report.panel.id !== inspector.panel?.id) onPanel(report.panel);
  if (report.current) inspector.revertChanges(report.rejected);
  if (report.orbit) orbit.initialPose = report.orbit;
  showError(report.error, canvas.dataset.drawn ? "Error: this is the last good frame" : "Error", "Error");
  if (!report.size) return;
  drawFrame(report, bytes);
  const triangles = `${inspector.panel.triangles.toLocaleString("en")} triangles`;
  if (!report.interactive)
    setText("figures", `${report.size.join(" × ")}  ·  ${triangles}  ·  ${report.milliseconds.toFixed(1)} ms`);
}

function onPanel(panel) {
  const previousPanel = inspector.panel;
  inspector.setPanel(panel);
  if (panel.version === previousPanel?.version) return;
  document.title = `${panel.name} – ndotl`;
  setText("name", panel.name);
  setText("description", panel.description);
  if (String([panel.has_explicit_size, panel.size]) !== String([previousPanel?.has_explicit_size, previousPanel?.size]))
    fitsWindow = !panel.has_explicit_size && !panel.calibrated;
  if (panel.camera !== previousPanel?.camera) orbit.reset();
  getElement("size").replaceChildren(
    new Option(panel.size.join(" × "), "file"),
    new Option("Fit window", "fit", false, fitsWindow),
  );
  getElement("size").disabled = panel.calibrated;
  setView(view, false);
  if (fitsWindow || previousPanel) refreshView();
}

function onDetails(details) {
  setText("yaml", details.yaml ?? "");
  getElement("copy").disabled = !details.yaml;
  showProbe(probe && details.probe);
  const messages = [details.error, ...(details.diagnoses ?? []), ...details.notices].filter(Boolean);
  getElement("remarks").replaceChildren(
    ...messages.map((text) => createElement("p", { className: "message" }, formatInlineCode(text))),
  );
}

function showError(text, title, state) {
  getElement("error").hidden = !text;
  setText("error-title", title);
  setText("error-text", text ?? "");
  setText("state", text ? state : "Live");
  getElement("state").classList.toggle("bad", Boolean(text));
}

function showProbe(report) {
  const showWatch = (watch) => setView({ channel: "image", watch });
  getElement("probe").replaceChildren(...renderProbe(report, inspector.panel?.linear, showWatch));
  moveMarker(report?.pixel);
}

/** Selects a channel, or a watched value. */
function setView(newView, redraw = true) {
  view = newView;
  const options = inspector.panel.channels.map((name) => new Option(name, name, false, name === view.channel));
  if (view.watch) options.push(new Option(`watch ${view.watch}`, "", false, true));
  getElement("channel").replaceChildren(...options);
  if (redraw) refreshView();
}

function setProbe(pixel) {
  moveMarker((probe = pixel));
  getElement("close-probe").hidden = !pixel;
  if (pixel) refreshView();
  else showProbe(null);
}

function setHoveredPixel(pixel) {
  hovered = pixel;
  setText("cursor", pixel ? `(${pixel.join(", ")})  ${getPixelBytes(pixel).join(" ")}` : "");
}

function setText(id, text) {
  if (getElement(id).textContent !== String(text)) getElement(id).textContent = text;
}

function resetCamera() {
  orbit.reset();
  refreshView();
}

getElement("channel").onchange = ({ target }) => setView({ channel: target.value, watch: null });
getElement("size").onchange = ({ target }) => ((fitsWindow = target.value === "fit"), setProbe(null), refreshView());
getElement("home").onclick = resetCamera;
getElement("close-probe").onclick = () => setProbe(null);
getElement("revert").onclick = () => (inspector.revertChanges(Object.keys(inspector.changes)), resetCamera());
getElement("copy").onclick = async () => {
  await navigator.clipboard.writeText(getElement("yaml").textContent);
  setText("copy", "Copied");
  setTimeout(() => setText("copy", "Copy YAML"), 1500);
};

canvas.addEventListener("drawn", ({ detail }) => ((canvas.dataset.drawn = detail.id), setHoveredPixel(hovered)));
canvas.addEventListener("pointermove", (event) => setHoveredPixel(event.buttons ? null : getPixelAt(event)));
canvas.addEventListener("pointerleave", () => setHoveredPixel(null));
canvas.addEventListener("pointerdown", () => document.activeElement.blur());

addEventListener("resize", () => (layoutViewport(), fitsWindow && refreshView(true)));
addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = probe && ARROW_KEY_OFFSETS[event.key],
    size = [canvas.width, canvas.height];
  if (step) setProbe(probe.map((coordinate, axis) => Math.min(Math.max(coordinate + step[axis], 0), size[axis] - 1)));
  else if (event.key === "Escape") setProbe(null);
  else if (event.key.toLowerCase() === "f") resetCamera();
  else return;
  event.preventDefault();
});

showProbe(null);
