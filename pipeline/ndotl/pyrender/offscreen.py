"""pyrender's offscreen renderer."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ndotl import config
from ndotl.errors import Error
from ndotl.pyrender import stages
from ndotl.pyrender.assets import AssetCache
from ndotl.pyrender.attributes import Floats
from ndotl.pyrender.constants import RenderFlags
from ndotl.pyrender.conversion import UNSHADED_FLAGS, Viewpoint, convert_scene
from ndotl.pyrender.node import Node
from ndotl.pyrender.scene import Scene
from ndotl.renderer import Renderer

type Image = NDArray[np.uint8]

_FIRST_SAMPLE_OFFSET = -0.125, -0.375  # pyrender's depth is that of the first of four samples
_RENDERER_COUNT = 4
_MODES = {RenderFlags.DEPTH_ONLY: "depth", RenderFlags.SEG: "segmentation", RenderFlags.FLAT: "flat"}
_OPAQUE_BLACK = np.int32(-(1 << 24))


class OffscreenRenderer:
    """`threads` and `engine` are as for `ndotl.Renderer`."""

    def __init__(
        self,
        viewport_width: int,
        viewport_height: int,
        point_size: float = 1.0,
        *,
        threads: int | None = None,
        engine: str = "compiled",
    ) -> None:
        self.viewport_width, self.viewport_height, self.point_size = viewport_width, viewport_height, point_size
        self._threads, self._engine = threads, engine
        self.delete()

    def render(
        self, scene: Scene, flags: int = RenderFlags.NONE, seg_node_map: Mapping[Node, Any] | None = None
    ) -> Any:
        """Returns colour and depth, or only depth with `RenderFlags.DEPTH_ONLY`."""
        flags = int(flags)
        if flags & (RenderFlags.VERTEX_NORMALS | RenderFlags.FACE_NORMALS):
            raise Error("RenderFlags.VERTEX_NORMALS and FACE_NORMALS are not supported; see ndotl's `normal` channel")
        viewpoint = Viewpoint.from_scene(scene, (int(self.viewport_width), int(self.viewport_height)))
        objects, lights, has_alpha = convert_scene(scene, viewpoint, flags, seg_node_map or {}, self._assets)
        settings = _Settings.from_flags(flags, viewpoint, float(self.point_size))
        is_rgba, background = bool(flags & RenderFlags.RGBA), np.clip(scene.bg_color, 0, 1)
        # pyrender averages and blends alpha like a colour, which gives coverage only if every surface is opaque.
        needs_coverage = is_rgba and background[3] < 1 and not has_alpha
        contents = config.Scene(
            camera=viewpoint.build_camera(),
            objects=objects,
            lights=lights,
            ambient=scene.ambient_light.tolist(),
            background="transparent" if needs_coverage else background[:3].tolist(),
        )
        frame = self._get_renderer(settings).render(contents)
        is_drawn = frame.object_id != 0 if viewpoint.is_orthographic else None
        depth = viewpoint.convert_depth(frame.depth, is_drawn)[::-1]
        if settings.mode == "depth":
            return depth
        if settings.mode == "segmentation":
            image = (frame.object_id | _OPAQUE_BLACK)[..., None].view(np.uint8)
        else:
            image = _fill_background(frame.image, background) if needs_coverage else frame.image
            if is_rgba and has_alpha:
                renderer = self._get_renderer(settings._replace(mode="alpha"))
                alpha_frame = renderer.render(replace(contents, lights=[], background=float(background[3])))
                image[..., 3] = alpha_frame.image[..., 0]
        return image[::-1, :, : 4 if is_rgba else 3], depth

    def delete(self) -> None:
        """Releases the meshes, textures and buffers. Calling it is optional."""
        self._assets = AssetCache()
        self._get_renderer = lru_cache(_RENDERER_COUNT)(partial(_create_renderer, self._threads, self._engine))


class _Settings(NamedTuple):
    """What stays fixed for one `Renderer`."""

    mode: Literal["lit", "flat", "alpha", "depth", "segmentation"]
    size: tuple[int, int]
    point_size: float
    cull: Literal["back", "none"] | None
    is_orthographic: bool  # its depth may be 0 or negative, so the mask comes from `object_id`

    @classmethod
    def from_flags(cls, flags: int, viewpoint: Viewpoint, point_size: float) -> _Settings:
        mode: Any = next((mode for flag, mode in _MODES.items() if flags & flag), "lit")
        cull: Any = "back" if flags & UNSHADED_FLAGS else "none" if flags & RenderFlags.SKIP_CULL_FACES else None
        return cls(mode, viewpoint.size, point_size, cull, viewpoint.is_orthographic)


def _create_renderer(threads: int | None, engine: str, settings: _Settings) -> Renderer:
    mode = settings.mode
    pipeline = config.Pipeline(
        raster=stages.OpenGLRaster(settings.point_size, cull=settings.cull),
        interpolation=stages.ExtrapolatedNormals(),
        surface=stages.VertexColors(),
        attenuation=stages.UnboundedInverseSquare(),
        cone=stages.SquaredCone(),
        program=stages.PyrenderShading(is_lit=mode == "lit", shows_alpha=mode == "alpha"),
        passes=[config.Pass(depth_test="less")],
    )
    is_requested = {
        "image": mode in ("lit", "flat", "alpha"),
        "depth": mode != "alpha",
        "object_id": mode == "segmentation" or (settings.is_orthographic and mode != "alpha"),
    }
    output = config.Output(
        size=settings.size,
        color_space="gamma",
        channels=[config.PluginName(name) for name in is_requested if is_requested[name]],
        alpha_threshold=0,
        data_offset=(0, 0) if mode == "segmentation" else _FIRST_SAMPLE_OFFSET,
    )
    return Renderer(config.Document(pipeline=pipeline, output=output), threads=threads, engine=engine)


def _fill_background(image: Image, background: Floats) -> Image:
    """Mixes `background` into an image with straight alpha, in place, by each pixel's uncovered fraction."""
    pixels, packed = image.reshape(-1, 4), image.reshape(-1).view(np.uint32)
    is_partial = packed >= np.uint32(1 << 24)  # alpha is the highest byte
    if clear_value := np.rint(255 * background).astype(np.uint8).view(np.uint32)[0]:
        np.copyto(packed, clear_value, where=~is_partial)
    is_partial &= packed < np.uint32(255 << 24)
    edges = np.flatnonzero(is_partial)
    colors = pixels.take(edges, axis=0).astype(np.float32)
    coverage = colors[:, 3:] / 255
    colors[:, 3] = 255
    packed[edges] = (
        np.rint(colors * coverage + 255 * background * (1 - coverage)).astype(np.uint8).view(np.uint32)[:, 0]
    )
    return image
