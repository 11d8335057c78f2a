from pathlib import Path

import pytest

WALL = """
pipeline: {lighting: unlit}
scene:
  camera: {position: [0, 0, 1], fov: 5}
  objects: [{mesh: quad, material: {color: "#ff0000"}}]
output: {size: [100, 20], samples: 1}
"""


@pytest.fixture
def run_command(run_ndotl):
    """Return a function that runs a command line in a directory with wall.yaml, which renders solid red."""
    Path("wall.yaml").write_text(WALL)
    return run_ndotl
