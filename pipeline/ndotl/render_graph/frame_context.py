"""What the nodes of the render graph share during one frame."""

from typing import NamedTuple

from ndotl.programs.camera import CameraUniforms
from ndotl.render_graph.interfaces import Backend
from ndotl.render_graph.scene_geometry import SceneGeometry
from ndotl.scene.scene import Scene
from ndotl.scene.view import View


class FrameContext(NamedTuple):
    backend: Backend
    scene: Scene
    geometry: SceneGeometry
    view: View
    camera: CameraUniforms  # that rasterizes: behind a distorting lens, a pinhole camera with its own grid
    size: tuple[int, int]  # of that grid
    first_cell: int = 0  # of that grid, among those of the lens's faces

    @property
    def output_camera(self) -> CameraUniforms:
        """The camera whose grid is the frame's pixels."""
        return CameraUniforms.from_view(self.view, time=self.scene.time)
