import numpy as np
import pytest

from engine.fixtures import render_scene
from filtering.scenes import FRONT_CAMERA, UNLIT, make_square

WIRES = np.arange(512) % 16 < 2
FENCE = WIRES[:, None] | WIRES  # covers 1 − (7/8)²


def make_cutout(alpha, depth=0, filter="trilinear", **material):
    texture = {"image": np.dstack([np.ones((*alpha.shape, 3)), alpha]).astype(np.float32), "filter": filter}
    return {"mesh": make_square(centre=(0, 0, -depth)), "material": {"texture": texture, "alpha": "mask", **material}}


def render_coverage(objects, size, samples=4, engine="numpy"):
    arguments = {"camera": FRONT_CAMERA, "pipeline": UNLIT, "size": size, "samples": samples}
    return render_scene(engine, objects, background="transparent", **arguments).color[..., 3]


@pytest.mark.parametrize("size", [16, 32, 45, 100])
@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("alpha", [FENCE, ~FENCE], ids=["sparse", "dense"])
def test_coverage_is_independent_of_size(alpha, size, samples):
    assert render_coverage([make_cutout(alpha)], size, samples).mean() == pytest.approx(alpha.mean(), abs=0.04)


@pytest.mark.parametrize(
    ("alpha", "material", "expected"),
    [
        (FENCE * 0.2 + 0.4, {}, FENCE.mean()),
        (FENCE * 0.2 + 0.4, {"alpha_cutoff": 0.3}, 1),
        (FENCE * 0.2 + 0.4, {"alpha_cutoff": 0.7}, 0),
        (FENCE * 0.4 + 0.6, {"color": [1, 1, 1, 0.6]}, FENCE.mean()),
        (FENCE * 0.0, {"alpha_cutoff": 0}, 1),
    ],
)
def test_coverage_is_the_share_of_texels_that_pass(alpha, material, expected):
    assert render_coverage([make_cutout(alpha, **material)], 20).mean() == pytest.approx(expected, abs=0.01)


def test_layers_accumulate_coverage():
    layers = [make_cutout(FENCE, depth) for depth in range(6)]
    assert render_coverage(layers, 16).mean() == pytest.approx(1 - (1 - FENCE.mean()) ** 6, abs=0.1)


def test_engines_keep_the_same_samples():
    objects = [make_cutout(FENCE, filter="anisotropic") | {"rotation": [70, 0, 20]}]
    compiled, reference = (render_coverage(objects, 32, engine=engine) for engine in ("compiled", "numpy"))
    assert compiled.any()
    assert np.array_equal(compiled, reference)


def test_resolved_edge_is_not_dithered():
    def make_disc(size):
        return np.hypot(*(np.indices((size, size)) + 0.5) / size - 0.5) - 0.4

    covered = render_coverage([make_cutout(make_disc(512) < 0)], 48, samples=1) > 0
    is_certain = np.abs(make_disc(48)) > 0.1 / 48
    assert np.array_equal(covered[is_certain], make_disc(48)[is_certain] < 0)
