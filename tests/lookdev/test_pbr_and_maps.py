import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndotl import Environment, Light, Map, Material, Sky, SurfacePoint, Texture
from ndotl.shading import normalize
from ndotl_plugins.lighting.pbr import Pbr
from ndotl_plugins.surface.material import MaterialSurface

WHITE = Sky.uniform([1, 1, 1])
FURNACE = Environment(WHITE.diffuse, WHITE.reflection)


def make_surface(**changes):
    values = {
        "normal": [0, 0, 1], "tangent": [1, 0, 0], "bitangent": [0, 1, 0], "view": [0, 0, 1],
        "uv": [0.5, 0.5], "uv_dx": [0, 0], "uv_dy": [0, 0], "uv1": [0.25, 0.5], "uv1_dx": [0, 0], "uv1_dy": [0, 0],
        "albedo": [0.5] * 3, "alpha": 1, "specular": [1] * 3, "emission": [0] * 3,
        "metallic": 0, "roughness": 0.5, "occlusion": 1,
    } | changes  # fmt: skip
    arrays = {name: np.atleast_2d(np.asarray(value, np.float32)) for name, value in values.items()}
    count = max(map(len, arrays.values()))
    return SurfacePoint(**{name: np.broadcast_to(a, (count, a.shape[1])) for name, a in arrays.items()})


def make_light(direction):
    return Light(direction=np.atleast_2d(np.asarray(direction, np.float32)), radiance=np.ones(3, np.float32))


def evaluate_gltf_brdf(to_light, view, albedo, metallic, roughness):
    """Appendix B of the glTF specification, times N·L, for the normal +Z."""
    half, a2 = (to_light + view) / np.linalg.norm(to_light + view, axis=-1, keepdims=True), roughness**4
    nl, nv, nh, vh = to_light[..., 2:], np.abs(view[..., 2:]), half[..., 2:], (view * half).sum(-1, keepdims=True)
    d = (nh > 0) * a2 / (np.pi * (nh**2 * (a2 - 1) + 1) ** 2)
    vis = 0.5 / (nv * np.sqrt(a2 + (1 - a2) * nl**2) + np.abs(nl) * np.sqrt(a2 + (1 - a2) * nv**2))
    coat, metal = (f0 + (1 - f0) * (1 - vh) ** 5 for f0 in (0.04, albedo))
    f = (1 - metallic) * ((1 - coat) * albedo / np.pi + coat * d * vis) + metallic * metal * d * vis
    return f * np.maximum(nl, 0)


@pytest.mark.parametrize(("metallic", "angle", "f"), [(0, 0, 0.2037), (1, 0, 0.6366), (0, 60, 0.1571), (1, 60, 0.054)])
def test_reference_brdf_values(metallic, angle, f):
    sin, cos = np.sin(np.radians(angle)), np.cos(np.radians(angle))
    assert_allclose(
        Pbr().direct(make_surface(metallic=metallic), make_light([sin, 0, cos])) / (np.pi * cos), f, atol=1e-4
    )


def test_direct_light_is_pi_times_gltf():
    rng = np.random.default_rng(0)
    to_light, view = normalize(rng.normal(size=(2, 3000, 3)))
    albedo, metallic, roughness = rng.random((3000, 3)), rng.random((3000, 1)), rng.uniform(0.04, 1, (3000, 1))
    actual = Pbr().direct(
        make_surface(view=view, albedo=albedo, metallic=metallic, roughness=roughness), make_light(to_light)
    )
    assert_allclose(
        actual, np.pi * evaluate_gltf_brdf(to_light, view, albedo, metallic, roughness), rtol=5e-4, atol=1e-6
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("direction", [[0, 0, 1], [0, 0, -1], [1, 0, 0], [-1, 0, 0]])
def test_zero_roughness_is_finite_at_degenerate_angles(direction):
    surface = make_surface(roughness=0, view=[[0, 0, 1], [1, 0, 0], [0, 0, -1]])
    for color in Pbr().direct(surface, make_light(direction)), Pbr().indirect(surface, FURNACE):
        assert ((color >= 0) & (color < 1e7)).all()


def test_white_furnace_conserves_energy():
    rng = np.random.default_rng(0)
    metallic, roughness = rng.uniform(-0.2, 1.2, (2, 2000, 1)).clip(0, 1)
    surface = make_surface(
        view=normalize(rng.normal(size=(2000, 3))), albedo=[1] * 3, metallic=metallic, roughness=roughness
    )
    assert_allclose(Pbr().indirect(surface, FURNACE), 1, atol=1e-5)


@pytest.mark.parametrize("roughness", [0.3, 0.6, 1.0])
@pytest.mark.parametrize("cosine", [0.2, 0.5, 1.0])
def test_reflections_agree_with_the_integral_of_the_direct_term(roughness, cosine):
    polar, azimuth = np.meshgrid((np.arange(150) + 0.5) * np.pi / 300, (np.arange(600) + 0.5) * np.pi / 600)
    lights = np.stack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)], -1)
    view, f0 = np.array([np.sqrt(1 - cosine**2), 0, cosine]), np.array([0.04, 0.6, 1])
    single_scattering = (evaluate_gltf_brdf(lights, view, f0, 1, roughness) * np.sin(polar)[..., None]).mean(
        (0, 1)
    ) * np.pi**2
    multiple_scattering = single_scattering / (1 - (f0 + (1 - f0) / 21) * (1 - single_scattering[2]))
    actual = Pbr().indirect(make_surface(view=view, albedo=f0, metallic=1, roughness=roughness), FURNACE)
    assert_allclose(actual[0], multiple_scattering, atol=0.025)


def test_occlusion_scales_ambient_light_but_not_emission():
    surface = make_surface(albedo=[1] * 3, occlusion=0.25, emission=[1, 0, 2])
    assert_allclose(Pbr().indirect(surface, FURNACE), [[1.25, 0.25, 2.25]], atol=1e-6)


def test_zero_roughness_samples_the_reflection_direction():
    actual = Pbr().indirect(
        make_surface(view=[0.6, 0, 0.8], albedo=[1] * 3, metallic=1, roughness=0), Environment(abs, lambda ray, _: ray)
    )
    assert_allclose(actual, [[-0.6, 0, 0.8]], atol=1e-6)


def make_map(*texels, **options):
    return Map(Texture.from_pixels([list(texels)], srgb=False), **options)


def test_material_without_maps_returns_the_same_surface():
    surface = make_surface()
    assert MaterialSurface().describe(surface, Material()) is surface


def test_each_map_multiplies_its_factor():
    maps = dict.fromkeys(
        ["texture", "specular_map", "emission_map", "metallic_map", "roughness_map", "occlusion_map"],
        make_map([0.2, 0.4, 0.6, 0.8]),
    )
    surface = make_surface(alpha=0.5, metallic=0.5, emission=[2, 2, 2])
    surface = MaterialSurface().describe(surface, Material(**maps, occlusion_strength=0.5))
    expected = {
        "albedo": [0.1, 0.2, 0.3], "alpha": [0.4], "specular": [0.2, 0.4, 0.6], "emission": [0.4, 0.8, 1.2],
        "metallic": [0.3], "roughness": [0.2], "occlusion": [0.6],
    }  # fmt: skip
    for name, value in expected.items():
        assert_allclose(getattr(surface, name), [value], rtol=1e-6, err_msg=name)


def test_map_uses_second_uv_set():
    material = Material(texture=make_map([1.0, 0, 0], [0, 1, 0], uv_set=1))
    assert_array_equal(MaterialSurface().describe(make_surface(), material).albedo, [[0.5, 0, 0]])


@pytest.mark.parametrize(
    ("alpha", "albedo"), [("opaque", [0.25, 0.25, 0]), ("mask", [0.5, 0, 0]), ("blend", [0.5, 0, 0])]
)
def test_only_opaque_materials_filter_in_transparent_texels(alpha, albedo):
    material = Material(texture=make_map([1.0, 0, 0, 1], [0, 1, 0, 0]), alpha=alpha)
    assert_allclose(MaterialSurface().describe(make_surface(), material).albedo, [albedo])


@pytest.mark.parametrize(("bitangent", "scale", "n_dot_l"), [(1, 1.0, 1), (-1, 1.0, 0.28), (1, 0.0, 0.8)])
def test_normal_map_green_follows_bitangent(bitangent, scale, n_dot_l):
    material = Material(normal_map=make_map([128, 204, 230]), normal_scale=scale)
    normal = MaterialSurface().describe(make_surface(bitangent=[0, bitangent, 0]), material).normal
    assert normal[0] @ [0, 0.6, 0.8] == pytest.approx(n_dot_l, abs=5e-3)


def test_parallax_is_measured_in_tiles():
    heights = make_map([1.0] * 3, transform=np.array([4, 0, 0, 0, 2, 0], np.float32))
    surface = MaterialSurface().describe(
        make_surface(view=[0, 0.6, 0.8]), Material(height_map=heights, height_scale=0.08)
    )
    assert_allclose(surface.uv, [[0.5, 0.5 + 0.0197 / 2]], atol=1e-4)


def test_parallax_offsets_other_maps():
    material = Material(height_map=make_map([1.0] * 3), height_scale=0.08, texture=make_map([0.0] * 3, [1.0] * 3))
    surface = MaterialSurface().describe(make_surface(view=[0.6, 0, 0.8], albedo=[1] * 3), material)
    assert_allclose(surface.uv, [[0.5197, 0.5]], atol=1e-4)
    assert_allclose(surface.albedo, 0.5 + 2 * 0.0197, atol=1e-4)
