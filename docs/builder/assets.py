"""The meshes, textures and panorama of the bundled pipelines, generated procedurally."""

from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from ndotl.shading import Array, dot, lerp, normalize, saturate, smoothstep, vector

BRICK_DEPTH = 0.06  # from mortar to brick face, as a fraction of the texture's width


def write_assets(output_directory: Path) -> None:
    (output_directory / "coarse_ball.ply").write_bytes(_generate_coarse_sphere())
    (output_directory / "knot.ply").write_bytes(_generate_knot(240, 24))
    (output_directory / "coarse_knot.ply").write_bytes(_generate_knot(72, 9))
    (output_directory / "sunset.hdr").write_bytes(_encode_radiance(_generate_sunset()))
    (output_directory / "island.ply").write_bytes(_generate_island())
    textures = {"checker": _generate_checker(), "lattice": _generate_lattice(), "tree": _generate_tree()}
    for name, values in (textures | _generate_bricks() | _generate_matcaps()).items():
        pixels = np.rint(saturate(values) * 255).astype(np.uint8)
        Image.fromarray(pixels.squeeze()).save(output_directory / f"{name}.png", optimize=True)


def _generate_coarse_sphere() -> bytes:
    latitude, longitude = np.meshgrid(np.linspace(-np.pi / 2, np.pi / 2, 8), np.linspace(0, 2 * np.pi, 13))
    ring = np.cos(latitude)
    normals = np.stack([ring * np.sin(longitude), np.sin(latitude), ring * np.cos(longitude)], axis=-1)
    return _encode_ply(normals / 2, normals)


def _generate_knot(segment_count: int, side_count: int) -> bytes:
    """Return a PLY tube around a trefoil knot, about 1 unit wide."""

    def evaluate_trefoil(t: Array) -> Array:
        return vector(np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -1.1 * np.sin(3 * t)) / 6.6

    t, angle = (
        np.linspace(0, 2 * np.pi, segment_count + 1)[:, None, None],
        np.linspace(0, 2 * np.pi, side_count + 1)[:, None],
    )
    forward = normalize(evaluate_trefoil(t + 1e-4) - evaluate_trefoil(t - 1e-4))
    side = normalize(np.cross(forward, [0, 0, 1]))
    normals = side * np.cos(angle) + np.cross(side, forward) * np.sin(angle)
    return _encode_ply(evaluate_trefoil(t) + 0.105 * normals, normals)


def _generate_island(side: int = 81) -> bytes:
    """Return a PLY height field, 8 units wide, whose shore is at y = 0."""
    steps = np.linspace(-4, 4, side)
    z, x = np.meshgrid(steps, steps)
    distance = np.hypot(x + 0.3 * np.sin(1.7 * z), 1.2 * z + 0.3 * np.sin(2.1 * x + 1))
    y = 1.3 / (1 + (distance / 1.9) ** 2) - 1.04 + 0.02 * np.sin(5 * x + 2 * np.sin(3 * z)) - 0.02 * distance**2
    slope_x, slope_z = np.gradient(y, steps, steps)
    normals = normalize(np.dstack([-slope_x, np.ones_like(y), -slope_z]))
    return _encode_ply(np.dstack([x, y, z]).swapaxes(0, 1), normals.swapaxes(0, 1))


def _encode_ply(positions: Array, normals: Array) -> bytes:
    """Encode (rows, columns, 3) grids as binary PLY, omitting degenerate triangles at the poles."""
    rows, columns, _ = positions.shape
    vertices = (np.dstack([positions, normals]).reshape(-1, 6).round(5) + 0.0).astype("<f4")
    quad_origins = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    triangles = (quad_origins + np.array([0, columns, columns + 1, 0, columns + 1, 1])).reshape(-1, 3)
    triangles = triangles[(vertices[triangles] != vertices[np.roll(triangles, 1, axis=1)]).any(axis=2).all(axis=1)]
    faces = np.array([(3, face) for face in triangles], [("count", "u1"), ("indices", "<u2", 3)])
    header = [
        "ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}",
        *(f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")),
        f"element face {len(faces)}", "property list uchar ushort vertex_indices", "end_header\n",
    ]  # fmt: skip
    return "\n".join(header).encode() + vertices.tobytes() + faces.tobytes()


def _compute_texel_uvs(side: int) -> tuple[Array, Array]:
    centers = (np.arange(side) + 0.5) / side
    u, v = np.meshgrid(centers, centers[::-1])
    return u[..., None], v[..., None]


def _generate_bricks(side: int = 256) -> dict[str, Array]:
    """Return tileable maps of four rows of two bricks, by file stem."""
    u, v = _compute_texel_uvs(side)
    row, y = np.divmod(v * 4, 1)
    brick, x = np.divmod((u * 2 + row % 2 / 2) % 2, 1)
    box_offset = np.maximum(vector(np.abs(x - 0.5) / 2 - 0.19, np.abs(y - 0.5) / 4 - 0.065), 0)
    distance = np.sqrt(dot(box_offset, box_offset))
    height = smoothstep(0.056, 0.008, distance)
    palette = np.array([[178, 88, 60], [196, 116, 76], [158, 74, 56], [206, 132, 92], [184, 98, 70]]) / 255
    brick_color = palette[((row * 3 + brick * 2) % 5).astype(int)[..., 0]]
    slope_u, slope_v = (
        (np.roll(height, step, axis) - np.roll(height, -step, axis)) * (BRICK_DEPTH * side / 2)
        for step, axis in ((-1, 1), (1, 0))
    )
    return {
        "bricks": lerp(brick_color, np.array([0.7, 0.66, 0.6]), smoothstep(0.044, 0.05, distance)),
        "bricks_height": height,
        "bricks_normal": normalize(vector(-slope_u, -slope_v, 1)) / 2 + 0.5,
        "bricks_occlusion": lerp(0.12, 1, smoothstep(0.062, 0.012, distance)),
    }


def _generate_checker() -> Array:
    u, v = _compute_texel_uvs(256)
    return np.where((np.floor(u * 8) + np.floor(v * 8)) % 2, [0.93, 0.9, 0.82], [0.13, 0.42, 0.52])


def _generate_lattice() -> Array:
    """Return a white RGBA texture with 6 × 6 transparent circles."""
    u, v = _compute_texel_uvs(256)
    return vector(1, 1, 1, smoothstep(0.36, 0.42, np.hypot(u * 6 % 1 - 0.5, v * 6 % 1 - 0.5)))


def _generate_tree() -> Array:
    """Return an RGBA conifer of five tiers that stands on the image's bottom edge."""
    u, v = _compute_texel_uvs(256)
    x = np.abs(u - 0.5)
    color, alpha = np.array([0.36, 0.24, 0.17]), smoothstep(0.044, 0.036, x) * (v < 0.5)
    for tier in range(5):
        bottom, half_width = 0.14 + 0.15 * tier + 0.015 * np.cos(70 * x) + 0.25 * x * x, 0.47 - 0.072 * tier
        height = (v - bottom) / (0.36 - 0.03 * tier)
        coverage = smoothstep(0, 0.008, np.minimum(v - bottom, half_width * saturate(1 - height) ** 1.2 - x))
        needles = lerp(np.array([0.4, 0.68, 0.36]), np.array([0.07, 0.3, 0.27]), saturate(1.1 * height + u - 0.4))
        color, alpha = lerp(color, needles, np.maximum(coverage, 1 - alpha)), np.maximum(alpha, coverage)
    return vector(color, alpha)


def _generate_matcaps() -> dict[str, Array]:
    """Return sRGB images of two lit spheres, by file stem. Texels outside the disc repeat its rim."""
    u, v = _compute_texel_uvs(128)
    x, y = 2 * u - 1, 2 * v - 1
    normal = normalize(vector(x, y, np.sqrt(saturate(1 - x * x - y * y))))
    rim = 1 - normal[..., 2:]
    key, fill = (saturate(dot(normal, normalize(np.array(light)))) for light in ([-0.4, 0.5, 0.8], [0.6, -0.7, 0.3]))
    jade = lerp(np.array([0.02, 0.2, 0.16]), np.array([0.2, 0.62, 0.42]), key**2) + fill**2 * [0.35, 0.6, 0.25]
    film = 0.72 + 0.16 * np.cos(2 * np.pi * (1.1 * rim + 0.2 * y + np.array([0.55, 0.8, 0.05])))
    highlight = 0.75 * smoothstep(0.975, 0.99, key) + 0.15 * key**20
    return {
        "matcap_jade": jade + rim**3 * [0.3, 0.45, 0.4] + highlight,
        "matcap_pearl": film * (0.5 + 0.55 * key + 0.4 * fill) + 0.25 * rim**3 + highlight,
    }


def _generate_sunset(height: int = 192) -> Array:
    """Return an equirectangular panorama of a low sun over a tiled court with a ring of arches."""
    steps = (np.arange(4 * height) + 0.5) * np.pi / (2 * height)  # 2× supersampling
    azimuth, elevation = (grid[..., None] for grid in np.meshgrid(steps - np.pi, np.pi / 2 - steps[: 2 * height]))
    x, y, z = np.cos(elevation) * np.sin(azimuth), np.sin(elevation), -np.cos(elevation) * np.cos(azimuth)
    to_sun = dot(vector(x, y, z), normalize(np.array([-0.75, 0.2, 0.63])))
    horizon = lerp(np.array([0.75, 0.55, 0.6]), np.array([2.6, 1.3, 0.5]), (to_sun / 2 + 0.5) ** 3)
    sky = lerp(horizon, np.array([0.2, 0.4, 0.9]), smoothstep(-0.1, 0.7, y))
    east, south = x / (np.abs(y) + 0.3), z / (np.abs(y) + 0.3)
    clouds = np.sin(4 * south + 1.5 * np.sin(2.3 * east)) + 0.5 * np.sin(5 * east + 7 * south) + 0.6 * to_sun
    sky = lerp(sky, np.array([1.5, 1.2, 1.0]), smoothstep(0, 1.5, clouds) * smoothstep(0.3, 0.6, y))
    sky += np.array([1, 0.75, 0.45]) * (40 * smoothstep(0.995, 0.997, to_sun) + 2 * saturate(to_sun) ** 40)
    bay = np.pi / 7
    arch_offset = (azimuth + 0.27) % bay - bay / 2
    wall = (elevation < 0.42) & (np.hypot(arch_offset, np.maximum(elevation - 0.18, 0)) > 0.17)
    stone = np.array([0.2, 0.13, 0.1]) * (1 - 0.6 * to_sun)
    tile = (np.floor(x / y * 0.9) + np.floor(z / y * 0.9)) % 2
    floor = np.array([0.36, 0.27, 0.22]) * lerp(0.7, 0.4 + 0.6 * tile, smoothstep(-0.05, -0.25, y))
    return np.where(y < -0.04, floor, np.where(wall, stone, sky)).reshape(height, 2, -1, 2, 3).mean(axis=(1, 3))


def _encode_radiance(image: Array) -> bytes:
    height, width, _ = image.shape
    _, exponent = np.frexp(image.max(axis=-1, keepdims=True))
    rgbe = np.dstack([np.ldexp(image, 8 - exponent), exponent + 128]).astype(np.uint8)
    rows = (b"\2\2" + width.to_bytes(2, "big") + b"".join(map(_encode_run_lengths, row.T)) for row in rgbe)
    return f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {width}\n".encode() + b"".join(rows)


def _encode_run_lengths(values: Array) -> bytes:
    runs = ((value, len(list(run))) for value, run in groupby(values.tolist()))
    return b"".join(
        bytes([128 + min(remaining, 127), value]) for value, count in runs for remaining in range(count, 0, -127)
    )
