"""The `pbr` stage's extensions, against float64 formulas and quadrature."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndotl
from lookdev import reference_extensions as reference
from lookdev.reference_extensions import make_direction
from lookdev.test_pbr_and_maps import FURNACE, make_light, make_surface
from ndotl import Environment, Map, Material, Texture
from ndotl.stages.extension_values import add_extension_values
from ndotl.testing import check_laws
from ndotl_plugins.bsdf import iridescence
from ndotl_plugins.lighting.pbr import Pbr
from ndotl_plugins.surface.material import MaterialSurface

RANDOM = np.random.default_rng(0)
LIGHTS, VIEWS = (make_direction(RANDOM.uniform(0, 85, 200), RANDOM.uniform(0, 360, 200)) for _ in range(2))
BASE = {"albedo": [0.8, 0.4, 0.1], "metallic": 0.3, "roughness": 0.4}
WHITE = [1.0, 1.0, 1.0]
LOSSLESS_MATERIALS = {
    "ior": {"ior": 2.4},
    "specular": {"specular_factor": 0.6, "specular_color": [5.0] * 3},
    "specular-glossiness": {"ior": 0, "specular_color": [0.5] * 3},
    "clearcoat": {"clearcoat": 1, "clearcoat_roughness": 0.4},
    "sheen": {"sheen_color": WHITE, "sheen_roughness": 0.5},
    "anisotropy": {"anisotropy": 0.8},
    "transmission": {"transmission": 1, "thickness": 1, "dispersion": 1},
    "diffuse_transmission": {"diffuse_transmission": 0.5},
}


def make_point(view, base=BASE, **fields):
    values = {
        name: value if isinstance(value, Map) else np.asarray(value, np.float32) for name, value in fields.items()
    }
    material = Material(**values)
    return MaterialSurface().describe(add_extension_values(make_surface(view=view, **base), material), material)


def evaluate_bsdf(lights, views, base=BASE, **fields):
    return Pbr().direct(make_point(views, base, **fields), make_light(lights)) / (np.pi * np.abs(lights[..., 2:]))


def integrate_direct_light(view, base, evaluate_sky=lambda direction: 1, **fields):
    lights, solid_angles = reference.sample_sphere()
    radiance = Pbr().direct(make_point(view, base, **fields), make_light(lights)) * evaluate_sky(lights)
    return np.sum(radiance * solid_angles, axis=0) / np.pi


def make_map(*rgba):
    return Map(Texture.from_pixels(np.array([[rgba]], np.float32)))


@pytest.mark.parametrize(
    "fields",
    [
        {"ior": 2.0},
        {"ior": 1.0},
        {"specular_factor": 0.5, "specular_color": [40, 1, 0.2]},
        {"ior": 0.0, "specular_color": [0.9, 0.5, 0.1]},
        {"anisotropy": 0.7},
    ],
)
def test_base_layer_matches_specification(fields):
    expected = reference.evaluate_base(LIGHTS, VIEWS, **BASE, **fields)
    assert_allclose(evaluate_bsdf(LIGHTS, VIEWS, **fields), expected, rtol=1e-3, atol=1e-6)


def test_anisotropy_rotates_from_tangent_to_bitangent():
    cos, sin = np.cos(np.radians(30)), np.sin(np.radians(30))
    to_frame = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    expected = reference.evaluate_base(LIGHTS @ to_frame, VIEWS @ to_frame, **BASE, anisotropy=0.4)
    assert_allclose(evaluate_bsdf(LIGHTS, VIEWS, anisotropy=0.4, anisotropy_rotation=30), expected, rtol=1e-3)
    direction_map = make_map(0.5 + 0.5 * np.cos(np.radians(50)), 0.5 + 0.5 * np.sin(np.radians(50)), 0.5, 1)
    mapped = evaluate_bsdf(LIGHTS, VIEWS, anisotropy=0.8, anisotropy_rotation=-20, anisotropy_map=direction_map)
    assert_allclose(mapped, expected, rtol=5e-3)


def test_clearcoat_mixes_layers_by_fresnel_in_mirror_direction():
    lights = VIEWS * [-1, -1, 1]
    weight = 0.7 * reference.compute_exact_fresnel(VIEWS[:, 2:])
    base, coat = reference.evaluate_base(lights, VIEWS, **BASE), reference.evaluate_ggx(lights, VIEWS, 0.09, 0.09)
    actual = evaluate_bsdf(lights, VIEWS, clearcoat=0.7, clearcoat_roughness=0.3)
    assert_allclose(actual, (1 - weight) * base + weight * coat, rtol=1e-3)


def test_clearcoat_attenuates_emission():
    point = make_point(VIEWS, BASE | {"emission": WHITE}, clearcoat=1)
    darkness = Environment(lambda normal: 0.0, lambda direction, roughness: 0.0)
    assert_allclose(
        Pbr().indirect(point, darkness)[:, :1], 1 - reference.compute_exact_fresnel(VIEWS[:, 2:]), atol=1e-3
    )


def test_clearcoat_normal_is_independent_of_base_normal():
    tilted = make_map(0.8, 0.5, 0.9, 1)
    assert_allclose(make_point([0, 0, 1], clearcoat=1, normal_map=tilted).clearcoat_normal, [[0, 0, 1]])
    point = make_point([0, 0, 1], clearcoat=1, clearcoat_normal_map=tilted, clearcoat_normal_scale=-1)
    assert_allclose([point.normal, point.clearcoat_normal], [[[0, 0, 1]], [[-0.6, 0, 0.8]]], atol=1e-3)


@pytest.mark.parametrize("roughness", [0.2, 0.5, 1.0])
def test_sheen_matches_specification(roughness):
    lights, views, color = LIGHTS[:12], VIEWS[:12], np.array([0.9, 0.5, 0.0])
    lobe = color * reference.evaluate_charlie(lights, views, roughness)
    fields = {"sheen_color": color, "sheen_roughness": roughness}
    black = {"albedo": [0, 0, 0], "metallic": 0, "roughness": 1}
    assert_allclose(evaluate_bsdf(lights, views, black, specular_factor=0, **fields), lobe, rtol=2e-3, atol=1e-6)
    albedos = np.array(
        [[reference.integrate_charlie(w, roughness) for w in pair] for pair in zip(lights, views, strict=True)]
    )
    scaling = (evaluate_bsdf(lights, views, **fields) - lobe) / reference.evaluate_base(lights, views, **BASE)
    assert_allclose(scaling[:, 2], 1 - 0.9 * albedos.max(axis=1), atol=0.02)


@pytest.mark.parametrize(("film_ior", "base_ior"), [(1.3, 1.5), (1.8, 1.5), (1.33, 1.0), (2.0, 3.5)])
@pytest.mark.parametrize("thickness", [0, 150, 300, 450, 800])
def test_film_reflectance_matches_spectral_airy_sum(film_ior, base_ior, thickness):
    point = make_point([0, 0, 1], iridescence=1, iridescence_ior=film_ior, iridescence_thickness=thickness)
    for cosine in 1.0, 0.85:
        f0 = ((base_ior - 1) / (base_ior + 1)) ** 2
        (actual,) = iridescence.compute_reflectances(point, np.float32([[cosine]]), [f0])
        assert_allclose(actual[0], reference.compute_film_reflectance(cosine, film_ior, base_ior, thickness), atol=0.03)


def test_iridescent_dielectric_passes_complement_of_brightest_channel():
    base = BASE | {"metallic": 0}
    point = make_point(VIEWS, base, iridescence=1)
    (film,) = iridescence.compute_reflectances(point, reference.compute_v_dot_h(LIGHTS, VIEWS), [0.04])
    diffuse = (1 - film.max(axis=1, keepdims=True)) * base["albedo"] / np.pi
    expected = diffuse + film * reference.evaluate_ggx(LIGHTS, VIEWS, 0.16, 0.16)
    assert_allclose(evaluate_bsdf(LIGHTS, VIEWS, base, iridescence=1), expected, rtol=2e-3)


def test_transmission_matches_specification():
    fields = {"transmission": 0.6, "diffuse_transmission": 0.5, "diffuse_transmission_color": [0.2, 0.4, 1]}
    volume = {"thickness": 3, "attenuation_distance": 1.5, "attenuation_color": [1, 0.5, 0.1]}
    albedo = np.array(BASE["albedo"])
    entering = 0.7 * (1 - reference.compute_schlick(0.04, reference.compute_v_dot_h(LIGHTS, VIEWS)))
    body = 0.6 * albedo * reference.evaluate_ggx(LIGHTS, VIEWS, 0.16, 0.16) + 0.2 * np.array([0.2, 0.4, 1]) / np.pi
    behind = evaluate_bsdf(LIGHTS * [1, 1, -1], VIEWS, **fields, **volume)
    assert_allclose(behind, entering * body * [1, 0.25, 0.01], rtol=1e-3)
    in_front = reference.evaluate_base(LIGHTS, VIEWS, **BASE) - 0.8 * entering * albedo / np.pi
    assert_allclose(evaluate_bsdf(LIGHTS, VIEWS, **fields, **volume), in_front, rtol=1e-3)


@pytest.mark.parametrize("fields", [*LOSSLESS_MATERIALS.values(), {}], ids=[*LOSSLESS_MATERIALS, "all"])
def test_white_material_is_invisible_in_furnace(fields):
    fields = fields or {name: value for each in LOSSLESS_MATERIALS.values() for name, value in each.items()}
    base = {"albedo": WHITE, "metallic": RANDOM.random((200, 1)), "roughness": RANDOM.random((200, 1))}
    assert_allclose(Pbr().indirect(make_point(VIEWS, base, **fields), FURNACE), 1, atol=1e-4)


def test_white_iridescent_dielectric_reflects_its_brightest_channel_fully():
    base = {"albedo": WHITE, "metallic": 0, "roughness": RANDOM.random((200, 1))}
    assert_allclose(Pbr().indirect(make_point(VIEWS, base, iridescence=1), FURNACE).max(axis=1), 1, atol=1e-4)


@pytest.mark.parametrize("name", [*LOSSLESS_MATERIALS, "iridescence"])
@pytest.mark.parametrize("view_angle", [0, 45, 75])
def test_direct_light_gains_no_energy_on_white_metal(name, view_angle):
    fields, base = LOSSLESS_MATERIALS.get(name, {"iridescence": 1}), {"albedo": WHITE, "metallic": 1, "roughness": 0.35}
    assert integrate_direct_light(make_direction(view_angle, 20), base, **fields).max() < 1.02


@pytest.mark.parametrize("name", [*LOSSLESS_MATERIALS, "iridescence"])
@pytest.mark.parametrize("view_angle", [10, 50])
def test_environment_light_matches_integral_of_direct_light(name, view_angle):
    fields = LOSSLESS_MATERIALS.get(name, {"iridescence": 1, "iridescence_ior": 1.8})
    view, base = make_direction(view_angle, 20), {"albedo": [0.5, 0.3, 0.1], "metallic": 0.3, "roughness": 0.35}
    expected = integrate_direct_light(view, base, **fields)
    assert_allclose(Pbr().indirect(make_point(view, base, **fields), FURNACE)[0], expected, atol=0.04)


def test_anisotropic_reflection_matches_integral_over_sky():
    def evaluate_sky(direction, roughness=None):
        return direction[..., :1] ** 2 * np.ones(3)

    view, base = make_direction(15, 20), {"albedo": WHITE, "metallic": 1, "roughness": 0.3}
    for rotation in 0, 90:
        fields = {"anisotropy": 0.6, "anisotropy_rotation": rotation}
        expected = integrate_direct_light(view, base, evaluate_sky, **fields) / integrate_direct_light(
            view, base, **fields
        )
        actual = Pbr().indirect(make_point(view, base, **fields), Environment(evaluate_sky, evaluate_sky))
        assert_allclose(actual[0], expected, atol=0.05)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("specular_factor", 0.4), ("specular_color", [0.1, 0.2, 0.3]), ("clearcoat", 0.1), ("clearcoat_roughness", 0.2),
        ("sheen_color", [0.1, 0.2, 0.3]), ("sheen_roughness", 0.4), ("iridescence", 0.1), ("transmission", 0.1),
        ("thickness", 0.2), ("diffuse_transmission", 0.4), ("diffuse_transmission_color", [0.1, 0.2, 0.3]),
    ],
)  # fmt: skip
def test_map_channel_multiplies_factor(name, expected):
    fields = {name: np.full(np.shape(expected), 0.5), f"{name}_map": make_map(0.2, 0.4, 0.6, 0.8)}
    assert_allclose(getattr(make_point([0, 0, 1], **fields), name)[0], expected, atol=1e-3)


def test_thickness_and_glossiness_maps():
    texel = make_map(0.2, 0.4, 0.6, 0.8)
    point = make_point([0, 0, 1], iridescence=1, iridescence_thickness_map=texel, glossiness_map=texel)
    assert_allclose([point.iridescence_thickness, point.roughness], [[[220]], [[1 - 0.6 * 0.8]]], rtol=1e-3)


def test_material_without_extensions_adds_no_surface_values():
    point = make_surface()
    assert add_extension_values(point, Material()) is point


def test_stage_adds_extension_with_one_value():
    actual = Pbr().direct(make_surface(view=VIEWS, **BASE).replace(clearcoat=1.0, anisotropy=0.5), make_light(LIGHTS))
    assert_array_equal(actual, Pbr().direct(make_point(VIEWS, clearcoat=1, anisotropy=0.5), make_light(LIGHTS)))


def test_checker_finds_law_broken_only_by_extension():
    class LeakingCoat(ndotl.Lighting):
        def direct(self, surface, light):
            return light.radiance * (surface.clearcoat if "clearcoat" in surface else 0)

    (outcome,) = (each for each in check_laws(LeakingCoat) if each.status == "broken")
    assert outcome.law == "dark_from_behind" and "clearcoat 1" in outcome.words


def make_scene(material, **changes):
    scene = {
        "camera": {"position": [0, 0, 3], "orthographic": 1.2},
        "lights": [{"type": "directional", "direction": [0, 0, 1]}],
        "objects": [{"mesh": "quad", "material": material, **changes}],
    }
    return {"pipeline": {"lighting": "pbr"}, "scene": scene, "output": {"size": 8, "channels": ["color"]}}


def test_thickness_scales_with_object():
    material = {"diffuse_transmission": 1, "specular_factor": 0, "thickness": 0.5, "attenuation_distance": 1}
    document = make_scene(material | {"attenuation_color": [1, 0.5, 0.1]}, scale=4)
    assert_allclose(ndotl.render(document, engine="numpy").color[4, 4, :3], [1, 0.25, 0.01], atol=1e-4)


def test_probe_reports_extension_values():
    document = make_scene({"clearcoat_map": np.full((1, 1, 3), 0.25, np.float32), "sheen_roughness": 0.5})
    report = str(ndotl.Renderer(document, engine="numpy").probe(4, 4))
    rows = [line.split() for line in report.splitlines()]
    assert ["clearcoat", "0.250"] in rows and ["sheen_roughness", "0.500"] in rows and "iridescence" not in report


def test_ior_below_one_is_refused():
    with pytest.raises(ndotl.Error, match=r"material\.ior: must be at least 1"):
        ndotl.render(make_scene({"ior": 0.5}))
