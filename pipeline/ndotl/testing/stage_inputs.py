"""Builds stages' arguments from test cases. Directions are angles in the tangent frame, so they rotate with it."""

from dataclasses import replace

import numpy as np

from ndotl.assets.material import Material
from ndotl.shading import DIRECTIONAL, POINT, Array, cross, dot, normalize, saturate, vector
from ndotl.stages.uniforms import get_uniforms
from ndotl.stages.values import Environment, Fragment, Light, MeshVertex, ShadowTexels, SurfacePoint, Transform
from ndotl.testing.extension_inputs import EXTENSION_INPUTS
from ndotl.testing.input_domains import (
    BLACK,
    GREY,
    RED,
    WHITE,
    CaseBatch,
    StageArrays,
    make_angle_domain,
    make_choice_domain,
    make_direction_domain,
    make_log_uniform_domain,
    make_uniform_domain,
)

VERTEX_OUTPUT_WIDTHS = {"position": 3, "normal": 3, "tangent": 4, "uv": 2, "color": 4}

TANGENT_FRAME_INPUTS = {
    "normal": make_direction_domain("the normal {}"),
    "tangent_angle": make_angle_domain("the tangent rotated {}° about the normal"),
}
SURFACE_INPUTS = {
    **TANGENT_FRAME_INPUTS,
    "view_angle": make_uniform_domain("the eye {}° from the normal", [0, 45, 60, 90, 89.99, 120], 0, 100),
    "view_azimuth": make_angle_domain("the eye rotated {}° about the normal"),
    "local_position": make_uniform_domain(
        "the point {} along its tangent, bitangent and normal", [BLACK, RED, (-1, -2, -3)], -10, 10
    ),
    "depth": make_log_uniform_domain("depth {}", [1, 0, 10, 100, 1000, 1e6], 0.01, 1000),
    "uv": make_uniform_domain("uv {}", [(0, 0), (0.5, 0.5), (1, 1), (-1, 2)], -1, 2),
    "footprint": make_log_uniform_domain("uv changing by {} per pixel", [0, 0.01, 1], 1e-4, 1),
    "pixel": make_uniform_domain("the pixel {}", [(0.5, 0.5), (100.5, 7.5)], 0, 1000),
    "albedo": make_uniform_domain("albedo {}", [WHITE, BLACK, GREY, RED], 0, 1),
    "alpha": make_uniform_domain("alpha {}", [1, 0, 0.5], 0, 1),
    "specular": make_uniform_domain("specular {}", [WHITE, BLACK, GREY], 0, 1),
    "shininess": make_log_uniform_domain("shininess {}", [32, 1, 2, 2.5, 1000], 1, 1000),
    "emission": make_uniform_domain("emission {}", [BLACK, WHITE], 0, 2),
    "metallic": make_uniform_domain("metallic {}", [0, 1, 0.5], 0, 1),
    "roughness": make_uniform_domain("roughness {}", [0.5, 1, 0, 0.1], 0, 1),
    "occlusion": make_uniform_domain("occlusion {}", [1, 0, 0.5], 0, 1),
    "object_normal": make_direction_domain("the object-space normal {}"),
    "facing": make_choice_domain("facing {}", [1, -1]),
}
LIGHT_INPUTS = {
    "light_angle": make_uniform_domain(
        "the light {}° from the normal", [0, 180, 90, 45, 60, 120, 135, 100, 89.99], 0, 180, True
    ),
    "light_azimuth": make_angle_domain("the light rotated {}° about the normal"),
    "light_color": make_uniform_domain("a light of colour {}", [WHITE, BLACK, RED, GREY, (100, 100, 100)], 0, 4),
    # A distance of 0 selects a directional light.
    "light_distance": make_uniform_domain("a point light of range 10, {} away", [0, 1, 5], 0, 10),
    "attenuation": make_uniform_domain("distance attenuation {}", [1, 0, 0.5, 100], 0, 1),
    "shadow": make_uniform_domain("shadow attenuation {}", [1, 0, 0.5], 0, 1),
}
AMBIENT_INPUTS = {
    "ambient": make_uniform_domain("ambient light {}", [BLACK, WHITE, RED], 0, 2),
    "sky_angle": make_uniform_domain("the sky brightest {}° from the normal", [0, 90, 180], 0, 180),
}
LIGHTING_INPUTS = SURFACE_INPUTS | LIGHT_INPUTS | AMBIENT_INPUTS
VERTEX_INPUTS = {
    "position": make_uniform_domain("the vertex at {}", [BLACK, RED, WHITE], -10, 10),
    **TANGENT_FRAME_INPUTS,
    "scale": make_log_uniform_domain(
        "scale {}", [WHITE, (2, 1, 1), (-1, 1, 1), (1, 1, -2), (1e-3,) * 3, (1e3,) * 3], 0.1, 10, True
    ),
    "forward": make_direction_domain("the object's +Z rotated to {}"),
    "translation": make_uniform_domain("the object at {}", [BLACK, RED], -100, 100),
    "uv": SURFACE_INPUTS["uv"],
}
FRAGMENT_INPUTS = {
    **TANGENT_FRAME_INPUTS,
    "vertex_normal_angle": make_uniform_domain("the vertex normals {}° from the face's", [0, 45, 80], 0, 80, True),
    "weights": make_uniform_domain(
        "barycentric weights proportional to {}", [(1, 1, 1), (1, 0, 0), (0, 1, 0), (0, 1, 1)], 0.01, 1
    ),
    "depths": make_log_uniform_domain("the vertices at depths {}", [(1, 1, 1), (1, 2, 3), (0.01, 1, 1000)], 0.1, 100),
    "altitudes": make_log_uniform_domain(
        "a triangle with altitudes of {} pixels", [(10, 10, 10), (0.01, 1, 1000)], 0.1, 1000
    ),
    "pixel": SURFACE_INPUTS["pixel"],
}
TEXEL_INPUTS = {
    "fraction": make_uniform_domain("the surface at {} between texels", [(0, 0), (0.5, 0.5), (0.999, 0.25)], 0, 1),
    "edge": make_uniform_domain(
        "the texels (x, y) lit where {} · (x, y, 1) > 0", [(0, 0, 1), (0, 0, -1), (1, 0, 0)], -2, 2, True
    ),
}


def build_tangent_frame(normal: Array, tangent_angle: Array) -> tuple[Array, Array, Array]:
    """Returns the tangent, the bitangent and the normal, which are +X, +Y and +Z by default."""
    reference_tangent = normalize(cross(np.where(np.abs(normal[:, 1:2]) < 0.9, [0, 1, 0], [0, 0, -1]), normal))
    radians = np.radians(tangent_angle)
    tangent = reference_tangent * np.cos(radians) + cross(normal, reference_tangent) * np.sin(radians)
    return tangent, cross(normal, tangent), normal


def _transform_to_world(axes: tuple[Array, Array, Array], local: Array) -> Array:
    world = sum(axis * local[:, index : index + 1] for index, axis in enumerate(axes))
    return np.round(world, 12)  # so that cos 90° is 0, and opposite directions cancel exactly


def _compute_direction(axes: tuple[Array, Array, Array], angle: Array, azimuth: Array) -> Array:
    angle, azimuth = np.radians(angle), np.radians(azimuth)
    return _transform_to_world(
        axes, vector(np.sin(angle) * np.cos(azimuth), np.sin(angle) * np.sin(azimuth), np.cos(angle))
    )


def _prefix_names(argument: str, **values: Array) -> StageArrays:
    return {f"{argument}.{name}": value for name, value in values.items()}


def _select_prefixed(argument: str, arrays: StageArrays) -> StageArrays:
    return {name.partition(".")[2]: value for name, value in arrays.items() if name.startswith(f"{argument}.")}


def build_surface_arrays(cases: CaseBatch) -> StageArrays:
    tangent, bitangent, normal = axes = build_tangent_frame(cases["normal"], cases["tangent_angle"])
    uv, dx, dy = cases["uv"], cases["footprint"] * [1, 0], cases["footprint"] * [0, 1]
    copied_names = (
        "depth", "pixel", "albedo", "alpha", "specular", "shininess", "emission", "metallic", "roughness", "occlusion",
        "object_normal", "facing",
    )  # fmt: skip
    extensions = {name: cases[name] for name in EXTENSION_INPUTS if name in cases}
    if extensions:
        extensions |= {"clearcoat_normal": normal, "anisotropy_direction": tangent}
    return _prefix_names(
        "surface", **extensions, position=_transform_to_world(axes, cases["local_position"]),
        view=_compute_direction(axes, cases["view_angle"], cases["view_azimuth"]),
        normal=normal, face_normal=normal, tangent=tangent, bitangent=bitangent,
        object_position=cases["local_position"],
        uv=uv, uv_dx=dx, uv_dy=dy, uv1=uv, uv1_dx=dx, uv1_dy=dy, **{name: cases[name] for name in copied_names},
    )  # fmt: skip


def build_surface(arrays: StageArrays) -> SurfacePoint:
    return SurfacePoint(**_select_prefixed("surface", arrays), time=_get_time)


def _get_time() -> Array:
    return get_uniforms().time


def add_properties(material: Material) -> Material:
    """Returns `material` with the custom properties of the current draw."""
    return replace(material, properties=dict(get_uniforms().properties))


def build_light_arrays(cases: CaseBatch) -> StageArrays:
    axes, distance = build_tangent_frame(cases["normal"], cases["tangent_angle"]), cases["light_distance"]
    direction = _compute_direction(axes, cases["light_angle"], cases["light_azimuth"])
    return _prefix_names(
        "light", type=np.where(distance > 0, POINT, DIRECTIONAL), range=np.full_like(distance, 10),
        position=_transform_to_world(axes, cases["local_position"]) + direction * distance,
        distance=distance, direction=direction,
        color=cases["light_color"], distance_attenuation=cases["attenuation"], shadow_attenuation=cases["shadow"],
        radiance=cases["light_color"] * cases["attenuation"] * cases["shadow"],
    )  # fmt: skip


def build_light(arrays: StageArrays) -> Light:
    return Light(**_select_prefixed("light", arrays))


def build_environment_arrays(cases: CaseBatch) -> StageArrays:
    axes = build_tangent_frame(cases["normal"], cases["tangent_angle"])
    return {"ambient": cases["ambient"], "sky": _compute_direction(axes, cases["sky_angle"], 0.0)}


def build_lighting_arrays(cases: CaseBatch) -> StageArrays:
    return build_surface_arrays(cases) | build_light_arrays(cases) | build_environment_arrays(cases)


def build_environment(arrays: StageArrays) -> Environment:
    def sample_sky(direction: Array, roughness: Array = 1.0) -> Array:
        return arrays["ambient"] * saturate(0.75 + (0.5 - 0.25 * roughness) * dot(direction, arrays["sky"]))

    return Environment(sample_sky, sample_sky)


def build_vertex_arrays(cases: CaseBatch) -> StageArrays:
    tangent, _, normal = build_tangent_frame(cases["normal"], cases["tangent_angle"])
    rotation, scale = np.stack(build_tangent_frame(cases["forward"], 0.0), axis=-1), cases["scale"]
    inverse = 1 / scale
    return {
        **_prefix_names(
            "vertex", position=cases["position"], normal=normal, tangent=vector(tangent, 1), uv=cases["uv"]
        ),
        "vertex.uv1": cases["uv"],
        "vertex.color": np.ones((len(normal), 4)),
        "translation": cases["translation"],
        "size": 20 * np.linalg.norm(scale, axis=-1, keepdims=True),
        "handedness": np.sign(scale.prod(axis=-1, keepdims=True)),
        **{f"rows.{row}": rotation[:, row] * scale for row in range(3)},
        **{f"normal_rows.{row}": rotation[:, row] * inverse for row in range(3)},
    }


def build_vertex(arrays: StageArrays) -> MeshVertex:
    return MeshVertex(**_select_prefixed("vertex", arrays), time=_get_time)


def build_transform(arrays: StageArrays) -> Transform:
    matrices = {name: tuple(_select_prefixed(name, arrays).values()) for name in ("rows", "normal_rows")}
    return Transform(**matrices, **{name: arrays[name] for name in ("translation", "handedness", "size")})


def build_fragment_arrays(cases: CaseBatch) -> StageArrays:
    axes = build_tangent_frame(cases["normal"], cases["tangent_angle"])
    normal_angle = cases["vertex_normal_angle"]
    screen_weights, perspective_weights = (
        weights / weights.sum(axis=-1, keepdims=True)
        for weights in (cases["weights"], cases["weights"] / cases["depths"])
    )
    return {
        **_prefix_names(
            "fragment",
            pixel=cases["pixel"],
            weights=perspective_weights,
            screen_weights=screen_weights,
            face_normal=cases["normal"],
        ),
        "fragment.edge_distance": screen_weights * cases["altitudes"],
        **{
            f"positions.{index}": _compute_direction(axes, np.full_like(normal_angle, 90), 120 * index)
            for index in range(3)
        },
        **{f"normals.{index}": _compute_direction(axes, normal_angle, 120 * index) for index in range(3)},
    }


def build_fragment(arrays: StageArrays) -> Fragment:
    vertex_values = {name: tuple(_select_prefixed(name, arrays).values()) for name in ("positions", "normals")}
    return Fragment(**_select_prefixed("fragment", arrays), **vertex_values)


def build_texels(arrays: StageArrays) -> ShadowTexels:
    def is_texel_lit(x: int, y: int) -> Array:
        return (dot(arrays["edge"], vector(x, y, 1)) > 0).astype(np.float32)

    return ShadowTexels(arrays["fraction"], is_texel_lit)
