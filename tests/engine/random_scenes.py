"""Random scenes that exercise every fast path of the compiled engine."""

import numpy as np

from engine.fixtures import make_document, make_triangle_soup

DEPTH_TESTS = ["less", "less_equal", "equal", "greater", "greater_equal", "not_equal", "always"]
TEXTURE = np.random.default_rng(0).integers(0, 256, (8, 8, 4), np.uint8)
LIGHTS = [{"direction": [-1, -2, -3]}, {"type": "point", "position": [0.5, 0.5, -1], "range": 4}]


def make_random_document(seed, max_size=260):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, max_size, 2).tolist()
    objects = [_make_object(rng) for _ in range(rng.integers(1, 9))]
    objects += [
        original | {"material": _make_material(rng)} for original in objects if rng.random() < 0.3
    ]  # exact depth ties
    channels = ["color", "triangle_id", "object_id"]
    return make_document(
        objects, LIGHTS, _make_camera(rng, size), size=size, samples=_choose(rng, 1, 4), channels=channels
    )


def _choose(rng, *options):
    return options[rng.integers(len(options))]


def _make_camera(rng, size):
    (width, height), focal = size, max(size) * 0.7
    lens = {"K": [[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]], "R": np.diag([1, -1, -1]).tolist()}
    lens |= {"t": [0, 0, 0], "distortion": [rng.uniform(-0.2, 0.2), 0.03, 0.002, -0.003, 0]}
    pose = {"position": [0, 0, 0], "rotation": rng.uniform(-15, 15, 3).tolist()}
    return _choose(rng, pose, pose | {"near": 1.5, "far": 4}, pose | {"orthographic": 4}, {"opencv": lens})


def _make_triangles(rng):
    kind = _choose(rng, "covering", "coplanar", "large", "small", "thin")
    count = rng.integers(1, 600 if kind == "small" else 20)
    centers = rng.uniform([-2, -2, -5], [2, 2, -1], (count, 1, 3))
    spread = {"covering": [30, 30, 2], "coplanar": [6, 6, 0], "large": 2, "small": 0.08, "thin": 3}[kind]
    vertices = (np.rint(centers) if kind == "coplanar" else centers) + rng.normal(size=(count, 3, 3)) * spread
    if kind == "thin":
        vertices[:, 2] = vertices[:, 1] + rng.normal(size=(count, 3)) * 0.05
    return vertices


def _make_material(rng):
    material = {"color": rng.uniform(0.2, 1, 4).tolist(), "emission": rng.uniform(0, 0.3, 3).tolist()}
    return material | _choose(rng, {}, {}, {}, {}, {}, {"alpha": "blend"}, {"alpha": "mask", "texture": TEXTURE})


def _make_object(rng):
    vertices = _make_triangles(rng)
    first_pass = {"depth_test": _choose(rng, *DEPTH_TESTS), "depth_write": bool(rng.integers(2))}
    second_pass = {
        "depth_test": _choose(rng, *DEPTH_TESTS),
        "depth_write": bool(rng.integers(2)),
        "raster": {"cull": "front"},
    }
    pipeline = _choose(
        rng,
        {},
        {},
        {"interpolation": "gouraud"},
        {"passes": [{"depth_test": "less"}]},
        {"passes": [first_pass]},
        {"passes": [{}, second_pass]},
        {"passes": [{"blend": "add"}]},
    )
    mesh = make_triangle_soup(vertices, uvs=rng.random((3 * len(vertices), 2)))
    return {"mesh": mesh, "material": _make_material(rng), "pipeline": pipeline | {"raster": {"cull": "none"}}}
