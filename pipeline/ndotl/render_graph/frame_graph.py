"""A frame: the vertex stages, then the render graph that its channels, passes and effects call for."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ndotl.assets.sky import Sky
from ndotl.errors import Error
from ndotl.ir.callables import use_shader_library
from ndotl.programs.aov import AovTarget, OpaqueDepth
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.color_target import ColorTarget, GroundShadow, Skybox
from ndotl.programs.triangle import MissingVarying
from ndotl.render_graph.distortion import DistortionMap, LensFace, get_distortion_map
from ndotl.render_graph.effect_nodes import add_tone_mapping, build_effect_nodes
from ndotl.render_graph.frame_context import FrameContext
from ndotl.render_graph.geometry_passes import VISIBILITY_TARGET, AovPass, ColorPass, ShadowPass
from ndotl.render_graph.graph import RenderGraph, RenderNode
from ndotl.render_graph.interfaces import Backend, RenderTarget
from ndotl.render_graph.ray_scene import RayScene, RaySceneCache, UnbuiltRayScene
from ndotl.render_graph.scene_geometry import GeometryCache, SceneGeometry
from ndotl.scene.caches import IdentityMemoizer
from ndotl.scene.scene import OutputSettings, Scene
from ndotl.scene.view import View
from ndotl.stages.channels import COLOR_CHANNELS
lazy from ndotl.render_graph.ambient_occlusion import AmbientOcclusionPass
lazy from ndotl.render_graph.amodal import AmodalPass
lazy from ndotl.render_graph.annotations import ObjectAnnotation
lazy from ndotl.render_graph.ground import GroundPass


class FrameGraph:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.context: FrameContext | None = None  # of the last frame
        self._geometry_cache = GeometryCache(backend)
        self._requested_varyings: frozenset[str] = frozenset()
        self._ray_cache = RaySceneCache()
        self._shadow_pass = ShadowPass(backend)
        self._color_pass, self._opaque_color_pass = ColorPass(backend), ColorPass(backend, opaque_only=True)
        self._aov_pass, self._opaque_depth_pass = AovPass(backend), AovPass(backend, opaque_only=True)
        self._graph = IdentityMemoizer(self._build_graph)

    @cached_property
    def _ambient_occlusion_pass(self) -> AmbientOcclusionPass:
        return AmbientOcclusionPass(self.backend)

    @cached_property
    def _ground_pass(self) -> GroundPass:
        return GroundPass(self.backend)

    @cached_property
    def _amodal_pass(self) -> AmodalPass:
        return AmodalPass(self.backend)

    def render_frame(self, scene: Scene) -> dict[str, Any]:
        targets = self._retry_with_varyings(self._execute_graph, scene)
        return {name: _to_channel_array(name, targets[name]) for name in scene.output.channels}

    def annotate_objects(self, scene: Scene, object_ids: list[int]) -> list[ObjectAnnotation]:
        def annotate_grids(scene: Scene) -> list[ObjectAnnotation]:
            with closing(self._iterate_grids(scene)) as contexts:
                return self._amodal_pass.annotate_objects(contexts, object_ids)

        return self._retry_with_varyings(annotate_grids, scene)

    def _iterate_grids(self, scene: Scene) -> Generator[FrameContext]:
        view = scene.view(self.update_geometry(scene).extent)
        for face in lens.faces if (lens := get_distortion_map(view)) else [None]:
            self._begin_grid(scene, self.update_geometry(scene), view, face)
            with use_shader_library(ray_scene := self.ray_scene):
                yield ray_scene.context

    def _retry_with_varyings[Result](self, execute: Callable[[Scene], Result], scene: Scene) -> Result:
        while True:
            try:
                return execute(scene)
            except MissingVarying as missing:  # an optional varying is only stored once a stage reads it
                self._requested_varyings |= {missing.name}

    @property
    def ray_scene(self) -> RayScene:
        """Of the last frame."""
        assert self.context is not None
        return RayScene(self._ray_cache, self.context)

    def update_geometry(self, scene: Scene) -> SceneGeometry:
        """Runs the vertex stages whose inputs have changed. Those that read the camera get a placeholder."""
        if geometry := self._geometry_cache.get_current(scene, self._requested_varyings):
            return geometry
        self.context = None  # it refers to the buffers that are about to change
        with use_shader_library(UnbuiltRayScene()):
            return self._geometry_cache.update(scene, self._requested_varyings)

    def _execute_graph(self, scene: Scene) -> dict[str, Any]:
        geometry = self.update_geometry(scene)
        view = scene.view(geometry.extent)
        lens = get_distortion_map(view)
        self._begin_grid(scene, geometry, view, lens.faces[0] if lens else None)
        sky = None if scene.output.skybox_blur is None else scene.illumination(view).sky
        ground_size = view.width * view.height if scene.output.ground else 0
        with use_shader_library(self.ray_scene):
            graph = self._graph(scene.output, lens, geometry.layout.reads, sky, ground_size=ground_size)
            return graph.execute(self.context)

    def _begin_grid(self, scene: Scene, geometry: SceneGeometry, view: View, face: LensFace | None) -> None:
        """Sets the context for rasterizing the frame's pixels, or one `face` of its lens."""
        widen_planes = geometry.layout.needs_wide_planes
        if face is None:
            camera, size = CameraUniforms.from_view(view, None, scene.time, widen_planes), (view.width, view.height)
        else:
            camera, size = face.build_camera(view, scene.time, widen_planes), face.size
        geometry = geometry.apply_camera(camera, self.backend)
        self.context = FrameContext(self.backend, scene, geometry, view, camera, size, face.first_cell if face else 0)

    def _render_lens(
        self,
        lens: DistortionMap,
        graph: RenderGraph,
        targets: Mapping[tuple[str, ...], RenderTarget],
        context: FrameContext,
    ) -> list[Any]:
        """Runs `graph` for each face, and gathers the pixels of each of `targets`, which are keyed by their outputs."""
        grids = [graph.execute(context)]
        for face in lens.faces[1:]:
            self._begin_grid(context.scene, self.update_geometry(context.scene), context.view, face)
            with use_shader_library(self.ray_scene):
                grids.append(graph.execute(self.context))
        return [
            lens.gather_pixels([each[name] for each in grids], clear_value)
            for names, target in targets.items()
            if names
            for name, clear_value in zip(names, _resolve_unmapped_pixels(lens, target, context), strict=True)
        ]

    def _build_graph(
        self,
        output: OutputSettings,
        lens: DistortionMap | None,
        reads: tuple[str, ...],
        sky: Sky | None,
        ground_size: int,
    ) -> RenderGraph:
        return RenderGraph(list(self._build_nodes(output, lens, reads, sky, ground_size)), output.channels)

    def _build_nodes(
        self,
        output: OutputSettings,
        lens: DistortionMap | None,
        opaque_reads: tuple[str, ...],
        sky: Sky | None,
        ground_size: int,
    ) -> Iterator[RenderNode]:
        colors = tuple(name for name in COLOR_CHANNELS if name in output.channels)
        effects = list(build_effect_nodes(output.effects, output.data_channels)) if colors else []
        required = {*output.channels, *(name for node in effects for name in node.reads)}
        data_names = tuple(sorted(required & output.data_channels.keys()))
        # With no effect after it, tone mapping is fused into the colour pass's resolve.
        channels = ("color", "transmittance") if effects else colors
        skybox = None if sky is None else Skybox(sky, output.skybox_blur or 0.0)
        target = ColorTarget(channels, output.background, output.tonemap, output.linear, skybox)
        grid_target = target
        if lens and output.background.ndim == 2:
            grid_target = replace(target, background=lens.scatter_to_cells(output.background))
        aov_target = AovTarget(tuple(output.data_channels[name]() for name in data_names))

        if output.ground:
            opacities = np.zeros((lens.cell_count if lens else ground_size, 1), np.float32)
            grid_target = replace(grid_target, ground=GroundShadow(opacities, np.zeros((1, 1), np.float32)))
        nodes = self._build_raster_nodes(output, opaque_reads, grid_target, aov_target, data_names)
        if lens:
            graph = RenderGraph(list(nodes), channels + data_names)
            targets: dict[tuple[str, ...], RenderTarget] = {channels: target, data_names: aov_target}
            execute = partial(self._render_lens, lens, graph, targets)
            yield RenderNode("lens distortion", (), channels + data_names, execute)
        else:
            yield from nodes
        if effects:
            yield from add_tone_mapping(effects, replace(target, channels=("image",)))

    def _build_raster_nodes(
        self,
        output: OutputSettings,
        opaque_reads: tuple[str, ...],
        grid_target: ColorTarget,
        aov_target: AovTarget,
        data_names: tuple[str, ...],
    ) -> Iterator[RenderNode]:
        visibility = (VISIBILITY_TARGET,) if output.ambient.shadows or output.ambient.occlusion else ()
        data_reads = (VISIBILITY_TARGET,) * any("ambient_occlusion" in each.reads for each in aov_target.channels)
        if visibility or data_reads:
            yield RenderNode("ambient occlusion", (), (VISIBILITY_TARGET,), self._ambient_occlusion_pass.execute)
        yield RenderNode("shadow maps", (), ("shadow_maps",), self._shadow_pass.execute)
        if output.ground and grid_target.ground:
            execute_ground = partial(self._ground_pass.execute, output.ground, grid_target.ground)
            yield RenderNode("ground shadow", ("shadow_maps",), ("shadow_maps",), execute_ground)
        execute = partial(self._opaque_color_pass.execute, replace(grid_target, channels=("color",)), visibility)
        yield RenderNode("opaque colour", ("shadow_maps", *visibility), ("opaque_color",), execute)
        execute = partial(self._opaque_depth_pass.execute, (OpaqueDepth(),))
        yield RenderNode("opaque depth", (), ("opaque_depth",), execute)
        execute = partial(self._color_pass.execute, grid_target, opaque_reads + visibility)
        yield RenderNode("colour", ("shadow_maps", *opaque_reads, *visibility), grid_target.channels, execute)
        execute_data_pass = self._execute_offset_data_pass if any(output.data_offset) else self._aov_pass.execute
        yield RenderNode("data channels", data_reads, data_names, partial(execute_data_pass, aov_target.channels))

    def _execute_offset_data_pass(self, channels: Any, context: FrameContext, layers: Any = None) -> list[Any]:
        """Shifts the principal point, so that each pixel's centre gets the ray through `output.data_offset`."""
        view, (x, y) = context.view, context.scene.output.data_offset
        if view.model != "pinhole" or view.distortion:
            raise Error("output.data_offset must be [0, 0] for a camera with lens distortion, a fisheye or a panorama")
        shifted, widen_planes = view._replace(cx=view.cx - x, cy=view.cy - y), context.geometry.layout.needs_wide_planes
        camera = CameraUniforms.from_view(shifted, None, context.scene.time, widen_planes)
        return self._aov_pass.execute(channels, context._replace(camera=camera), layers)


@np.errstate(all="ignore")
def _resolve_unmapped_pixels(lens: DistortionMap, target: RenderTarget, context: FrameContext) -> list[Any]:
    """Pixels that no ray reaches get the target's clear values."""
    camera = context.output_camera
    rows, columns = np.divmod(lens.unmapped_pixels, context.view.width)
    unmapped = np.stack([columns, rows], axis=-1).astype(np.float32)
    return target.resolve_samples(camera, unmapped, [target.get_clear_values(camera, unmapped)])


def _to_channel_array(name: str, array: Any) -> Any:
    if name == "image":
        return array.view(np.uint8)
    return array[..., 0] if array.shape[-1] == 1 else array
