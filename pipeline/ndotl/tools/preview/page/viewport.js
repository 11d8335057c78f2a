// The canvas: draws frames, and positions them in the window.

import { getElement } from "./dom.js";

const [stage, container, canvas, marker] = ["stage", "viewport", "canvas", "marker"].map(getElement);
const context = canvas.getContext("2d");
const MAX_SIDE = 4096; // limits.PREVIEW_SIDE
let receivedCount = 0,
  lastDrawn = 0,
  exactImage = null;

export const getViewportSize = () =>
  [stage.clientWidth, stage.clientHeight].map((side) => Math.min(side || 1, MAX_SIDE));

export async function drawFrame(report, bytes) {
  const sequenceNumber = ++receivedCount,
    [width, height] = report.size;
  const jpeg = report.exact ? null : await createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
  if (sequenceNumber > lastDrawn) {
    lastDrawn = sequenceNumber;
    if (container.hidden || canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      container.hidden = false;
      layoutViewport();
    }
    exactImage = jpeg ? null : new ImageData(bytes, width, height);
    if (jpeg) context.drawImage(jpeg, 0, 0);
    else context.putImageData(exactImage, 0, 0);
    container.classList.toggle("clear", !jpeg);
    canvas.dispatchEvent(new CustomEvent("drawn", { detail: report }));
  }
  jpeg?.close();
}

/** Scales the image down to fit, or up by an integer factor, so that its pixels stay square. */
export function layoutViewport() {
  const fitScale = Math.min(stage.clientWidth / canvas.width, stage.clientHeight / canvas.height);
  const scale = fitScale < 1 ? fitScale : Math.floor(fitScale);
  const [width, height] = [canvas.width * scale, canvas.height * scale];
  const [left, top] = [stage.clientWidth - width, stage.clientHeight - height].map((margin) => Math.floor(margin / 2));
  for (const [name, value] of Object.entries({ width, height, left, top })) container.style[name] = `${value}px`;
  canvas.classList.toggle("enlarged", scale > 1);
}

export function getPixelAt(event) {
  const box = canvas.getBoundingClientRect();
  const toPixelIndex = (offset, displaySize, count) =>
    Math.min(Math.max(Math.floor((offset / displaySize) * count), 0), count - 1);
  return [
    toPixelIndex(event.clientX - box.x, box.width, canvas.width),
    toPixelIndex(event.clientY - box.y, box.height, canvas.height),
  ];
}

export function getPixelBytes([x, y]) {
  const start = 4 * (y * canvas.width + x);
  return exactImage ? [...exactImage.data.subarray(start, start + 4)] : [];
}

export function moveMarker(pixel) {
  marker.hidden = !pixel;
  if (!pixel) return;
  marker.style.left = `${(100 * (pixel[0] + 0.5)) / canvas.width}%`;
  marker.style.top = `${(100 * (pixel[1] + 0.5)) / canvas.height}%`;
}
