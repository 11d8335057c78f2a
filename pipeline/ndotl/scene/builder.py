"""Builds each frame's `Scene` from its document, reusing whatever the overrides did not change."""

from collections.abc import Callable, Iterable
from functools import partial
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any

from ndotl.assets.video import is_video_file
from ndotl.document.models import BackdropConfig, CameraConfig, Document
from ndotl.scene.animation import list_animated_objects, pose_instances
from ndotl.scene.caches import IdentityMemoizer
from ndotl.scene.cameras import CameraResolver, apply_portrait_fov, get_eye
from ndotl.scene.contents import ContentsBuilder, SceneContents
from ndotl.scene.imported import import_model_camera
from ndotl.scene.origin import OriginSelector
from ndotl.scene.prototypes import Prototype
from ndotl.scene.scene import Scene
from ndotl.scene.view import SceneBounds
from ndotl.stages.registry import Registry, coerce_to_tuple

_get_content_inputs = attrgetter(
    "scene.objects", "scene.lights", "scene.lights_from_model", "scene.ambient", "scene.background",
    "scene.coordinates", "scene.studio", "scene.ground", "pipeline", "output", "is_bare_model",
)  # fmt: skip


class SceneBuilder:
    """Builds the scenes of successive frames. `allow` lists more directories that model files may read."""

    def __init__(self, registry: Registry, allow: Iterable[str | PathLike[str]] = ()) -> None:
        self._registry, self._allow = registry, coerce_to_tuple(allow)
        self._contents_builder = ContentsBuilder(registry, self._allow)
        self.shaders = self._contents_builder.shaders
        self._get_contents = IdentityMemoizer(self._contents_builder.build, key=_get_content_inputs)
        self._apply_portrait_fov = IdentityMemoizer(apply_portrait_fov)
        self._list_animated_objects = IdentityMemoizer(list_animated_objects)
        self._list_root_matrices = IdentityMemoizer(lambda prototypes: [each.root_matrix for each in prototypes])
        self._list_labels = IdentityMemoizer(lambda prototypes: [each.loaded_model.labels for each in prototypes])
        self._pose_instances = IdentityMemoizer(pose_instances)
        self._cameras, self._origins = CameraResolver(), OriginSelector()

    def build(self, document: Document) -> Scene:
        contents = self._update_contents(document)
        camera, layout = self._get_camera(document, contents), contents.layout
        unity = layout.settings.unity
        instances = layout.instances
        if animated := self._list_animated_objects(layout):
            instances = self._pose_instances(layout, animated, time=document.scene.time)
        instances = self._origins.rebase(instances, partial(get_eye, camera, unity))
        view = partial(self._cameras.get_view, camera, unity, instances.origin, size=document.output.size)
        labels = self._list_labels(layout.prototypes) if contents.output.has_labels else None
        placements = layout.object_matrices, self._list_root_matrices(layout.prototypes), labels
        fields = contents.get_illumination, contents.output, document.scene.time, placements, layout.prototypes
        return Scene(instances, view, *fields, partial(self._build_later_scene, document))

    def _build_later_scene(self, document: Document) -> Scene:
        scene = document.scene.model_copy(update={"time": document.scene.time + document.output.flow_interval})
        return self.build(document.model_copy(update={"scene": scene}))

    def turntable(self, document: Document, bounds: SceneBounds) -> Callable[[float], dict[str, Any]]:
        """A function from an orbit angle in degrees to camera overrides, with the same framing at every angle."""
        contents = self._update_contents(document)
        camera = self._get_camera(document, contents)
        get_matrix = self._cameras.build_orbit(camera, document.output.size, contents.layout.settings.unity, bounds)
        lens = camera.model_dump(include={"fov", "orthographic"}, exclude_none=True)  # `matrix` drops `from_model`
        return lambda degrees: {"scene.camera": {**lens, "matrix": get_matrix(degrees)}}

    def list_prototypes(self, document: Document) -> list[Prototype]:
        """One for each object."""
        return self._update_contents(document).layout.prototypes

    @property
    def files(self) -> tuple[Path, ...]:
        """Every model, shader, texture and environment file that the last scene depends on."""
        return self._contents_builder.list_files()

    def __reduce__(self) -> tuple[Any, ...]:
        return SceneBuilder, (self._registry, self._allow)

    def _update_contents(self, document: Document) -> SceneContents:
        scene, version = document.scene, self._contents_builder.shader_loader.poll_version()
        has_video = type(scene.background) is BackdropConfig and is_video_file(scene.background.image)
        reads_time = has_video or (
            scene.lights_from_model and any(each.animation is not None for each in scene.objects)
        )
        return self._get_contents(document, shader_version=version, time=scene.time if reads_time else 0.0)

    def _get_camera(self, document: Document, contents: SceneContents) -> CameraConfig:
        camera = document.scene.camera
        if camera.from_model is not None:
            return import_model_camera(document, contents.layout, self._registry)
        return self._apply_portrait_fov(camera) if document.is_portrait else camera
