"""The shadow catcher, against the closed forms for a sphere over a plane."""

import numpy as np
import pytest
from pytest import approx

import ndotl
from ndotl.tools.animation import ParameterSweep, generate_frame_overrides

SIZE = 32
BALL = {"mesh": "sphere", "position": [0, 1, 0], "material": {"color": "red"}}  # of radius 0.5
SUN = {"direction": [1, -1, 0], "shadows": True}  # the ball's shadow is centred on x = 1
TOP_VIEW = {"position": [0, 5, 0], "look_at": [0, 0, 0], "up": [0, 0, -1], "orthographic": 4}
X, Z = np.meshgrid(*[(np.arange(SIZE) + 0.5) * 4 / SIZE - 2] * 2)
STAGES = {"lighting": "unlit", "shadow": "exact"}  # the cheapest: the ball needs no shadow map
UMBRA, LIT = (16, 24), (16, 2)


def render(engine="numpy", output=None, pipeline=None, **scene):
    defaults = {"camera": TOP_VIEW, "objects": [BALL], "background": "transparent", "ground": {"height": 0}}
    output = {"size": SIZE, "samples": 1, "channels": ["image", "color"], **(output or {})}
    return ndotl.render(
        {"scene": defaults | scene, "output": output, "pipeline": STAGES | (pipeline or {})}, engine=engine
    )


def test_uniform_sky_is_blocked_by_form_factor_of_sphere():
    alpha, is_ground = render("compiled", ambient=1).color[..., 3], np.hypot(X, Z) > 0.65
    form_factor = 0.5**2 / (1 + X**2 + Z**2) ** 1.5
    assert alpha[is_ground] == approx(form_factor[is_ground], abs=0.02)


def test_sun_casts_antialiased_ellipse(engine):
    alpha = render(engine, lights=[SUN]).color[..., 3] * (X > 0.5)
    area = np.pi * 0.5**2 * np.sqrt(2) * (0.5 + (np.pi / 4 + 0.5) / np.pi)  # the ellipse beyond x = 0.5
    assert alpha.sum() * (4 / SIZE) ** 2 == approx(area, rel=0.03)
    assert alpha[UMBRA] == 1
    assert ((alpha > 0) & (alpha < 1)).any()


def test_area_light_gives_penumbra():
    alpha = render("compiled", lights=[SUN | {"angular_size": 30}]).color[16, :, 3]
    # The ball subtends 41°, so it hides the whole light at the ellipse's centre, and half of it at its end.
    assert alpha[24] == 1
    assert alpha[29] == approx(0.5, abs=0.15)


def test_shadow_is_share_of_irradiance():
    lights = [SUN, {"direction": [0, -1, 0], "intensity": 2}, {"direction": [0, 1, 0]}]
    alpha = render(lights=lights, ground={"height": 0, "opacity": 0.5}).color[..., 3]
    assert alpha[UMBRA] == approx(0.5 * np.sqrt(0.5) / (np.sqrt(0.5) + 2), abs=1e-4)
    assert alpha[LIT] == 0


def test_point_light_is_blocked_only_in_front_of_it():
    def render_alpha(position):
        return render(lights=[{"type": "point", "position": position, "shadows": True}]).color[..., 3][UMBRA]

    assert render_alpha([-1, 2, 0]) == 1
    assert render_alpha([0.8, 0.2, 0]) == 0


def test_sun_in_environment_casts_shadow():
    panorama = np.zeros((32, 64, 3), np.float32)
    panorama[7:9, 15:17] = 100  # towards −X, 45° up
    alpha = render("compiled", ambient={"environment": panorama}).color[..., 3]
    assert alpha[UMBRA] > 0.85
    assert alpha[16, 7] < 0.05


@pytest.mark.parametrize("background", [[0.2, 0.4, 0.8], np.full((2, 2, 3), (0.2, 0.4, 0.8), np.float32)])
def test_shadow_multiplies_background(background):
    color = render(lights=[SUN], background=background, ground={"height": 0, "opacity": 0.5}).color
    assert color[UMBRA] == approx([0.1, 0.2, 0.4, 1])
    assert color[LIT] == approx([0.2, 0.4, 0.8, 1])


def test_shadow_multiplies_environment_background():
    sky = np.array([0.2, 0.4, 0.8])
    color = render(lights=[SUN | {"intensity": 1e4}], ambient=sky.tolist(), background="environment").color
    assert color[UMBRA] == approx([0, 0, 0, 1], abs=1e-3)
    assert color[LIT] == approx([*sky, 1], abs=1e-3)


def test_effects_and_lens_keep_shadow():
    camera = {"opencv": {"K": [[40, 0, 15.5], [0, 40, 15.5], [0, 0, 1]], "distortion": [-0.2, 0, 0, 0]}}
    camera |= {key: TOP_VIEW[key] for key in ("position", "look_at", "up")}
    pipeline = {"tonemap": "aces", "effects": [{"use": "vignette", "strength": 0}]}
    ground = {"height": 0, "opacity": 0.5}
    image = render(pipeline=pipeline, lights=[SUN], camera=camera, background="white", ground=ground).image
    assert image[UMBRA].tolist() == [188, 188, 188, 255]  # 0.5 in sRGB, which is not tone-mapped
    assert image[LIT].tolist() == [255] * 4


def test_ground_changes_neither_framing_nor_data_channels():
    output = {"channels": ["image", "depth", "object_id"]}
    without, with_ground = (render(output=output, camera={}, lights=[SUN], ground=each) for each in (False, True))
    assert np.array_equal(with_ground.depth, without.depth)
    assert np.array_equal(with_ground.object_id, without.object_id)
    assert with_ground.image[..., 3].sum() > without.image[..., 3].sum()


@pytest.mark.parametrize("lens", [{"fov": 60}, {"orthographic": 4}])
def test_ground_is_invisible_from_below(lens):
    camera = {"position": [0, -3, 1], "look_at": [0, 1, 0], **lens}
    without, with_ground = (render(camera=camera, lights=[SUN], ground=each) for each in (False, True))
    assert np.array_equal(with_ground.image, without.image)


def test_shadow_follows_objects_and_size_between_frames():
    scene = {"camera": TOP_VIEW, "objects": [BALL], "background": "transparent", "ground": True, "ambient": 1}
    output = {"size": SIZE, "samples": 1, "channels": ["image", "color"]}
    document = {"scene": scene, "output": output, "pipeline": STAGES}
    renderer = ndotl.Renderer(document)
    for overrides in {}, {"scene.objects.0.position": [1, 3, 0]}, {"output.size": [40, 24]}, {"scene.objects": []}:
        assert np.array_equal(renderer.render(overrides).image, ndotl.render(document, overrides).image)


def test_scene_far_from_origin_has_same_shadow():
    offset = np.array([512_000, 300, 5_412_000])
    camera = TOP_VIEW | {key: (offset + TOP_VIEW[key]).tolist() for key in ("position", "look_at")}
    ball = BALL | {"position": (offset + BALL["position"]).tolist()}
    far = render("compiled", camera=camera, objects=[ball], ambient=1, ground={"height": 300})
    assert far.color == approx(render("compiled", ambient=1).color, abs=0.01)


def test_invalid_ground_is_refused():
    with pytest.raises(ndotl.Error, match=r"scene\.ground: expected true, false or \{height, opacity\}"):
        render(ground="floor")


@pytest.mark.parametrize("camera", [{}, TOP_VIEW])
def test_ground_stays_still_in_sweep(camera):
    renderer = ndotl.Renderer({"scene": {"camera": camera, "objects": [BALL], "ground": True}}, engine="numpy")
    frames = generate_frame_overrides(renderer, 3, [ParameterSweep.parse("scene.objects.0.position.1=3..1")], False, {})
    assert [renderer.source.document(each).scene.ground.height for each in frames] == approx([0.5] * 3)


@pytest.mark.parametrize("background", ["transparent", "white"])
def test_shadow_is_refracted_through_glass(background):
    """A slab at 45° with an index of 1.5 displaces a ray by sin(45° − θ)/cos(θ) times its thickness."""
    material = {"transmission": 1, "thickness": 1, "roughness": 0, "metallic": 0, "specular_factor": 0}
    slab = {"mesh": "cube", "scale": [9, 2, 9], "position": [0, 12, 0], "rotation": [45, 0, 0], "cast_shadows": False}
    objects = [BALL, slab | {"material": material, "pipeline": {"lighting": "pbr"}}]
    camera = TOP_VIEW | {"position": [0, 30, 0]}
    color = render(objects=objects, camera=camera, lights=[SUN], background=background).color
    opacity = (color[..., 3] if background == "transparent" else 1 - color[..., 1])[:, UMBRA[1]]
    shadow, refracted = opacity - opacity[0], np.arcsin(np.sin(np.pi / 4) / 1.5)
    centre = (shadow * Z[:, 0]).sum() / shadow.sum()
    assert centre == approx(2 * np.sin(np.pi / 4 - refracted) / np.cos(refracted), abs=0.07)
    assert opacity.max() == approx(1)
