"""The document settings that affect every object."""

from typing import NamedTuple

from ndotl.document.models import Document


class SceneSettings(NamedTuple):
    linear: bool  # `color_space` is `linear`
    unity: bool  # `coordinates` are Unity's
    lights_from_model: bool
    shader_version: int = 0  # changes when a shader's file does
    is_product_shot: bool = False
    is_bare_model: bool = False


def get_scene_settings(document: Document, shader_version: int = 0) -> SceneSettings:
    scene, linear = document.scene, document.output.color_space == "linear"
    is_product_shot = document.studio_name != "plain"
    return SceneSettings(
        linear,
        scene.coordinates == "unity",
        scene.lights_from_model,
        shader_version,
        is_product_shot,
        document.is_bare_model,
    )
