"""Varied scenes, most with shading so cheap that a renderer's fixed costs dominate."""

import numpy as np
from scenes import (
    EYE,
    HD,
    make_document,
    make_floor,
    make_lights,
    make_marble_texture,
    make_object_grid,
    make_sphere,
    make_torus,
)
from stress_scenes import make_wall_document

CLOSE_EYE, HALF_HD = [0, 0.2, 1.5], [1280, 720]


def make_triangle_soup(count, size):
    rng = np.random.default_rng(77)
    vertices = (rng.uniform(-2.5, 2.5, (count, 1, 3)) + rng.normal(0, size, (count, 3, 3))).astype("f4")
    normals = np.cross(vertices[:, 1] - vertices[:, 0], vertices[:, 2] - vertices[:, 0])
    mesh = {
        "positions": vertices.reshape(-1, 3),
        "normals": np.repeat(normals / np.linalg.norm(normals, axis=1, keepdims=True), 3, axis=0),
        "uvs": np.zeros((3 * count, 2), "f4"),
        "triangles": np.arange(3 * count, dtype="i4").reshape(-1, 3),
    }
    return [{"mesh": mesh}]


def make_horizon_scene():
    ground = make_floor(200)
    ground["uvs"] *= 60
    return make_document([{"mesh": ground, "material": {"texture": make_marble_texture(512)}}], [0, 0.6, 5], HD)


def make_vertex_color_scene():
    mesh = make_sphere(32, 16)
    mesh["colors"] = np.random.default_rng(3).random(mesh["positions"].shape, "f4")
    return make_document(make_object_grid(mesh), EYE, HD, lighting="lambert")


def make_many_textures_scene():
    objects = make_object_grid(make_sphere(24, 12), side=12, step=0.55)
    return make_document([item | {"material": {"texture": make_marble_texture(128)}} for item in objects], EYE, HD)


MIXED_SCENES = {
    "fine soup": lambda: make_document(make_triangle_soup(300_000, 0.02), EYE, HD),
    "coarse soup": lambda: make_document(make_triangle_soup(3000, 0.6), EYE, HALF_HD),
    "msaa soup": lambda: make_document(make_triangle_soup(30_000, 0.1), EYE, HALF_HD, samples=4),
    "unlit": lambda: make_document(make_object_grid(make_torus(48, 24)), EYE, HD, lighting="unlit"),
    "poster": lambda: make_wall_document(8, "unlit", texture=make_marble_texture(2048)),
    "wall": lambda: make_wall_document(18, "lambert"),
    "horizon": make_horizon_scene,
    "speck": lambda: make_document([{"mesh": make_sphere(16, 8), "scale": 0.2}], EYE, HD),
    "flat": lambda: make_document(make_object_grid(make_torus(24, 12)), EYE, HD, interpolation="flat"),
    "faceted": lambda: make_document(make_object_grid(make_torus(24, 12)), EYE, HD, interpolation="faceted"),
    "colours": make_vertex_color_scene,
    "coarse gouraud": lambda: make_document(
        make_object_grid(make_sphere(8, 4), side=2, step=2.5), EYE, HD, interpolation="gouraud"
    ),
    "dense gouraud": lambda: make_document(
        make_object_grid(make_sphere(200, 100)),
        EYE,
        HD,
        make_lights(4, np.random.default_rng(4)),
        interpolation="gouraud",
    ),
    "close-up": lambda: make_document([{"mesh": make_torus(700, 400)}], [0, 0.25, 0.62], HD),
    "portrait": lambda: make_document(make_object_grid(make_sphere(32, 16)), EYE, [720, 1600], lighting="phong"),
    "128²": lambda: make_document([{"mesh": make_sphere(16, 8)}], CLOSE_EYE, [128, 128]),
    "32²": lambda: make_document([{"mesh": make_sphere(16, 8)}], CLOSE_EYE, [32, 32]),
    "many textures": make_many_textures_scene,
    "textured msaa": lambda: make_document(
        make_object_grid(make_torus(48, 24), texture=make_marble_texture(512)), EYE, HALF_HD, samples=4
    ),
    "far lights": lambda: make_document(
        [{"mesh": make_floor(30)}], EYE, HALF_HD, make_lights(16, np.random.default_rng(5), light_range=20.0)
    ),
}
