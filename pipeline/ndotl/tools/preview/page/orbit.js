// Turns drags and the wheel into a camera. The axes come from the server, so either handedness works.

const RADIANS_PER_PIXEL = 0.007;
const MAX_ELEVATION = Math.PI / 2 - 0.002;
const DRAG_THRESHOLD_PIXELS = 4; // a shorter movement is a click

const combineVectors = (...terms) =>
  [0, 1, 2].map((axis) => terms.reduce((total, [weight, vector]) => total + weight * vector[axis], 0));

export class Orbit {
  initialPose = null; // the file's camera
  #pose = null;

  constructor(canvas, { onMove, onClick }) {
    let press = null;
    const updatePose = (change) => {
      if (!this.initialPose) return;
      change((this.#pose ??= { ...this.initialPose, azimuth: 0, zoom: 1 }));
      onMove();
    };
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => {
      if (press) return;
      canvas.setPointerCapture(event.pointerId);
      press = { id: event.pointerId, x: event.clientX, y: event.clientY, isPan: event.shiftKey || event.button > 0 };
    };
    canvas.onpointermove = (event) => {
      if (press?.id !== event.pointerId) return;
      const [x, y] = [event.clientX - press.x, event.clientY - press.y];
      if (!press.dragging && Math.hypot(x, y) < DRAG_THRESHOLD_PIXELS) return;
      Object.assign(press, { x: event.clientX, y: event.clientY, dragging: true });
      canvas.classList.add("dragging");
      updatePose((pose) =>
        press.isPan ? panCamera(pose, x / canvas.clientHeight, y / canvas.clientHeight) : rotateCamera(pose, x, y),
      );
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      if (press?.id !== event.pointerId) return;
      if (!press.dragging && event.type === "pointerup" && event.button === 0) onClick(event);
      canvas.classList.remove("dragging");
      press = null;
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 8 : 1); // a pinch sets ctrlKey
      updatePose((pose) => (pose.zoom = Math.min(Math.max(pose.zoom * Math.exp(0.0012 * pixels), 1e-3), 1e3)));
    };
  }

  reset() {
    this.#pose = null;
  }

  /** A pipeline file's `camera`, or null while it is the file's own. */
  get camera() {
    const pose = this.#pose;
    if (!pose) return null;
    const distance = pose.distance * (pose.lens.orthographic ? 1 : pose.zoom);
    const decimalCount = Math.min(Math.max(4 - Math.floor(Math.log10(pose.height * pose.zoom)), 0), 100);
    const roundVector = (vector, digits) => vector.map((value) => Number(value.toFixed(digits)) + 0);
    return {
      position: roundVector(combineVectors([1, pose.target], [distance, computeAxes(pose).back]), decimalCount),
      look_at: roundVector(pose.target, decimalCount),
      ...(pose.up[1] !== 1 && { up: roundVector(pose.up, 5) }),
      ...pose.lens,
      ...(pose.lens.orthographic && { orthographic: Number((pose.lens.orthographic * pose.zoom).toPrecision(5)) }),
    };
  }
}

function computeAxes({ azimuth, elevation, front, right, up }) {
  const horizontal = combineVectors([Math.cos(azimuth), front], [Math.sin(azimuth), right]);
  return {
    right: combineVectors([Math.cos(azimuth), right], [-Math.sin(azimuth), front]),
    up: combineVectors([Math.cos(elevation), up], [-Math.sin(elevation), horizontal]),
    back: combineVectors([Math.cos(elevation), horizontal], [Math.sin(elevation), up]),
  };
}

function rotateCamera(pose, x, y) {
  pose.azimuth -= x * RADIANS_PER_PIXEL;
  pose.elevation = Math.min(Math.max(pose.elevation + y * RADIANS_PER_PIXEL, -MAX_ELEVATION), MAX_ELEVATION);
}

/** `x` and `y` are in units of the image's height, so that the target follows the pointer. */
function panCamera(pose, x, y) {
  const { right, up } = computeAxes(pose),
    height = pose.height * pose.zoom;
  pose.target = combineVectors([1, pose.target], [-x * height, right], [y * height, up]);
}
