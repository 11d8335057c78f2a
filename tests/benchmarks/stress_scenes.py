"""Scenes that each stress one part of a renderer."""

import numpy as np
from scenes import (
    EYE,
    FORWARD,
    HD,
    make_document,
    make_floor,
    make_grid_mesh,
    make_lights,
    make_marble_texture,
    make_object_grid,
    make_sphere,
    make_torus,
)


def make_overdraw_scene():
    quad, material = make_floor(14, 2), {"color": [0.7, 0.6, 0.4]}
    walls = [
        {"mesh": quad, "position": [0, 0, z], "rotation": [90, 0, 0], "material": material}
        for z in np.linspace(-4, 0, 60).tolist()
    ]
    return make_document(walls, [0.3, 0.5, 5], HD)


def make_sliver_scene():
    """Twenty thousand slivers, each about a fifth of a pixel wide and most of the screen long."""
    disc = make_grid_mesh(
        20_000, 1, lambda u, v: ((4 * v * np.sin(u * 2 * np.pi), 0, 4 * v * np.cos(u * 2 * np.pi)), (0, 1, 0))
    )
    disc["triangles"] = disc["triangles"][:, ::-1].copy()
    return make_document([{"mesh": disc, "material": {"color": [0.8, 0.4, 0.2]}}], EYE, HD)


def make_landscape_scene():
    def evaluate_hills(u, v):
        x, z = (u - 0.5) * 160, (0.5 - v) * 160
        slopes = 0.48 * np.cos(0.6 * x) * np.cos(0.5 * z), -0.4 * np.sin(0.6 * x) * np.sin(0.5 * z)
        return (x, 0.8 * np.sin(0.6 * x) * np.cos(0.5 * z) - 1, z), (-slopes[0], 1, -slopes[1])

    return make_document(
        [{"mesh": make_grid_mesh(500, 500, evaluate_hills), "material": {"color": [0.3, 0.6, 0.2]}}], [1, 1.5, 6], HD
    )


def make_short_range_lights_scene(count=48):
    return make_document(
        make_object_grid(make_sphere(64, 32)),
        EYE,
        HD,
        make_lights(count, np.random.default_rng(1), light_range=2.0, spread=4.0),
        passes=FORWARD,
    )


def make_wall_document(side, lighting, **material):
    item = {"mesh": make_floor(side), "rotation": [80, 0, 0], "material": material}
    return make_document([item], [0, 0.3, 4], HD, lighting=lighting)


def make_many_materials_scene():
    rng = np.random.default_rng(2)
    objects = [
        item | {"material": {"color": rng.random(3).tolist()}}
        for item in make_object_grid(make_sphere(12, 6), side=30, step=0.24)
    ]
    return make_document(objects, EYE, [1280, 720])


STRESS_SCENES = {
    "overdraw": make_overdraw_scene,
    "thin": make_sliver_scene,
    "landscape": make_landscape_scene,
    "4k": lambda: make_document(make_object_grid(make_sphere(8, 4), side=2, step=2.5), EYE, [3840, 2160]),
    "48 lights": make_short_range_lights_scene,
    "gouraud": lambda: make_document(make_object_grid(make_sphere(64, 32)), EYE, HD, interpolation="gouraud"),
    "gouraud 9": lambda: make_document(
        make_object_grid(make_sphere(64, 32)),
        EYE,
        HD,
        make_lights(8, np.random.default_rng(0)),
        interpolation="gouraud",
        passes=FORWARD,
    ),
    "icon": lambda: make_document([{"mesh": make_torus(32, 16)}], [0, 1, 1.2], [64, 64], samples=4),
    "magnified": lambda: make_wall_document(8, "blinn_phong", texture=make_marble_texture(64)),
    "materials": make_many_materials_scene,
}
