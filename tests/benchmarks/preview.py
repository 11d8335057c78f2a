"""Frames a second in the preview while orbiting, with a headless Chromium on the same cores."""

import json
import tempfile
from pathlib import Path

import numpy as np
from browser import CHROMIUM_PATH, launch_chromium, open_page, start_preview_server

SECONDS = 5
SCENE = {
    "pipeline": {"lighting": "blinn_phong"},
    "scene": {
        "camera": {"position": [0, 3, 6], "fov": 45},
        "ambient": [0.03, 0.03, 0.04],
        "lights": [{"direction": [-1, -2, -1]}, {"type": "point", "position": [1, 2, 2], "intensity": 2}],
        "objects": [
            *(
                {"mesh": "ball.obj", "position": [1.2 * x, 0, 1.2 * z], "material": {"color": [0.8, 0.3, 0.1]}}
                for x in range(-2, 3)
                for z in range(-2, 3)
            ),
            {"mesh": "plane", "position": [0, -0.5, 0]},
        ],
    },
    "output": {"size": [960, 540]},
}
# The pointer moves once for each screen refresh, and a refresh counts if the canvas has a new frame to show.
DRAG_SCRIPT = """async (seconds) => {
  const canvas = document.getElementById("canvas"), shown = [];
  let last = canvas.dataset.drawn;
  for (const start = performance.now(); performance.now() - start < 1000 * seconds; ) {
    const now = await new Promise(requestAnimationFrame);
    canvas.dispatchEvent(new PointerEvent("pointermove", { pointerId: 1, buttons: 1, clientX: now / 5, clientY: 450 }));
    if (canvas.dataset.drawn !== last) shown.push(now);
    last = canvas.dataset.drawn;
  }
  return shown;
}"""


def generate_sphere_obj(columns=50, rows=40):
    """An OBJ sphere of 2 · columns · rows triangles."""
    azimuth, polar = np.meshgrid(np.linspace(0, 2 * np.pi, columns + 1), np.linspace(0.01, np.pi - 0.01, rows + 1))
    points = 0.5 * np.stack([np.sin(polar) * np.cos(azimuth), np.cos(polar), np.sin(polar) * np.sin(azimuth)], axis=-1)
    quad_origins = (1 + row * (columns + 1) + column for row in range(rows) for column in range(columns))
    faces = [f"f {index} {index + 1} {index + columns + 2} {index + columns + 1}" for index in quad_origins]
    return "\n".join([*(f"v {x} {y} {z}" for x, y, z in points.reshape(-1, 3)), *faces])


def main():
    if CHROMIUM_PATH is None:
        print("preview: skipped, as there is no chromium on PATH")
        return
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "ball.obj").write_text(generate_sphere_obj())
        Path(directory, "scene.json").write_text(json.dumps(SCENE))
        with start_preview_server("scene.json", folder=directory) as url, launch_chromium() as browser:
            page = open_page(browser, url)
            page.mouse.move(780, 450)
            page.mouse.down()
            page.evaluate(DRAG_SCRIPT, 1)
            timestamps = page.evaluate(DRAG_SCRIPT, SECONDS)
            scene = " ".join(page.inner_text("#figures").split()).rpartition(" · ")[0]
    intervals = np.diff(timestamps)
    print(
        f"preview, orbiting at {scene}: {1000 / intervals.mean():.1f} frames a second (goal 30); "
        f"95% of frames within {np.percentile(intervals, 95):.0f} ms"
    )


if __name__ == "__main__":
    main()
