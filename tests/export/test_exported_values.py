"""Every kind of exported stage function, compiled and run, against NumPy."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest

import ndotl
from export.gl_functions import evaluate_graphs
from export.test_unity_shaders import TEXTURE_MAPS
from ndotl import shading as s
from ndotl.codegen.text.definitions import Definition
from ndotl.ir import BATCH_LENGTH, create_input
from ndotl.stages.registry import Registry
from ndotl.stages.values import Environment, Fragment, MeshVertex, Transform, was_replaced
from ndotl.tools.export.context import STRUCT_FIELDS, ExportContext, create_struct_inputs
from ndotl.tools.export.engine import ENGINE_SKY
from ndotl.tools.export.selection import select_exported_object
from ndotl.tools.export.stages import FragmentStageProxy, StageProxy, StructStageProxy
from ndotl.tools.export.uniforms import UniformTable

SAMPLE_COUNT = 128
RANDOM = np.random.default_rng(1)


def make_floats(width, low=0.3, high=1.0):
    return RANDOM.uniform(low, high, (SAMPLE_COUNT, width)).astype("f4")


def make_directions():
    return s.normalize(RANDOM.normal(size=(SAMPLE_COUNT, 3)) + np.array([0, 0, 1])).astype("f4")


VALUES = {
    struct: {
        name: make_directions() if name in ("normal", "view", "direction") else make_floats(width)
        for name, width in fields.items()
    }
    for struct, fields in STRUCT_FIELDS.items()
}
VALUES["surface"] |= {
    "depth": make_floats(1, 0, 60),
    "uv_dx": make_floats(2, 0, 0.02),
    "uv_dy": make_floats(2, 0, 0.02),
}
SURFACE, LIGHT = ndotl.SurfacePoint(**VALUES["surface"]), ndotl.Light(**VALUES["light"])
WEIGHTS = RANDOM.dirichlet([1, 1, 1], SAMPLE_COUNT).astype("f4")
FRAGMENT = Fragment(
    normals=(make_directions(), make_directions(), make_directions()),
    face_normal=make_directions(),
    pixel=make_floats(2, 0, 99),
)
ARRAYS = {
    "distance": make_floats(1, 0.05), "range": make_floats(1, 1, 2), "cos_angle": make_floats(1),
    "cos_inner": make_floats(1, 0.7), "cos_outer": make_floats(1, 0.3, 0.6), "source": make_floats(4),
    "destination": make_floats(4), "color": make_floats(3, 0, 2) ** 3,
    "normal": s.interpolate(FRAGMENT.normals, WEIGHTS), "first_normal": FRAGMENT.normals[0],
    "face_normal": FRAGMENT.face_normal, "pixel": FRAGMENT.pixel,
}  # fmt: skip

# Closed forms replace the engine's inputs: first in HLSL, then in NumPy.
ENGINE = """
#define camera_right float3(1.0, 0.0, 0.0)
#define camera_up float3(0.0, 1.0, 0.0)
#define sky_color float3(0.2, 0.3, 0.4)
#define tex2D(image, uv) (0.5 + 0.4 * sin(float4(uv, (uv).yx) * float4(3.0, 5.0, 1.0, 2.0)))
#define texture(image, uv) tex2D(image, uv)
#define textureGrad(image, uv, dx, dy) tex2D(image, uv)
#define tex2Dgrad(image, uv, dx, dy) tex2D(image, uv)
#define ddy_down(x) ddy(x)
float3 sky_diffuse(float3 normal) { return 0.5 + 0.4 * normal; }
float3 sky_reflection(float3 direction, float roughness) { return 0.6 + 0.3 * direction.zxy * roughness; }
float3 model_direction(float3 v) { return float3(2.0 * v.x + v.y, v.y, -0.5 * v.z); }
float3 model_point(float3 v) { return model_direction(v) + float3(1.0, 2.0, 3.0); }
float3 model_normal(float3 n) { return float3(0.5 * n.x, n.y - 0.5 * n.x, -2.0 * n.z); }
float model_handedness() { return -1.0; }
"""
MATRIX = np.array([[2, 1, 0], [0, 1, 0], [0, 0, -0.5]], "f4")
SKY = SimpleNamespace(
    color=np.array([0.2, 0.3, 0.4], "f4"),
    diffuse=lambda normal: 0.5 + 0.4 * normal,
    reflection=lambda direction, roughness: 0.6 + 0.3 * direction[..., [2, 0, 1]] * roughness,
)


class Waves:
    def sample(self, uv, *_):
        return 0.5 + 0.4 * np.sin(uv[..., [0, 1, 1, 0]] * [3, 5, 1, 2])

    def as_coverage(self):
        return self


def assign_in_place(a, b):
    out = np.zeros_like(a)
    out[..., 0] = b[..., 1]
    out[..., 1:] += a[..., :2]
    out *= 2
    return out


def divide_integers(a, b):
    x, y = (a * 20).astype(np.int32), (b * 5).astype(np.int32)
    with np.errstate(divide="ignore"):
        return x % 2 + x // 3 * 10 + x % y * 100 + x[..., :1] // y * 0.1


def use_reserved_names(a, b):
    def Light(x):
        return x + 1

    def refract(x):
        return x * 3

    def texelFetch(x):
        return x - 2

    SurfacePoint = Light(a)
    lookup_table = refract(SurfacePoint) + b
    光 = lookup_table * s.take(TABLE, (a[..., :1] + 2).astype(np.int32))
    uint64_t = texelFetch(光) * 0.5
    return uint64_t * lookup_table


def run_fibonacci(a, b):
    """The loop swaps two variables, and its length differs from lane to lane."""
    limit = np.floor(np.abs(a[..., :1]) * 40)
    return s.while_loop(lambda x, y, sum: y < limit, lambda x, y, sum: (y, x + y, sum + b * x), (1.0, 1.0, b * 0))[2]


def run_nested_loops(a, b):
    scale = np.sin(b) * 3  # used both inside and after the loops

    def run_row(row, total):
        inner = s.while_loop(lambda k, t: k <= row, lambda k, t: (k + 1, t + scale[..., ::-1] * k), (0, total))
        return row + 1, inner[1]

    count = (a[..., :1] * 5).astype(np.int32)
    return s.while_loop(lambda row, total: row < count, run_row, (0, a * 0))[1] + scale


def assign_under_mask(a, b):
    result = a * 1
    result[a > b] = b[a > b] * 2
    return result + np.take_along_axis(b, np.argmax(a, axis=-1, keepdims=True), axis=-1)


def divide_unsigned(a, b):
    x, y = (np.abs(a) * 99).astype(np.uint32) * 747796405, (np.abs(b) * 5).astype(np.uint32)
    with np.errstate(divide="ignore"):
        return (np.abs(x) % 7 + x // y % 10 + np.minimum(~x, 3)).astype(np.float32)


TABLE = np.arange(12, dtype=np.float32).reshape(4, 3)
FORMULAS = {
    "powers": lambda a, b: a**3 + b**4 + (a * 0) ** (b * 0) + a ** np.floor(b * 2 + 2),
    "remainders": lambda a, b: a % 0.3 + np.fmod(b, 0.4) + a % -0.7 + a // 0.3 + np.rint(np.floor(b * 8) / 2),
    "logic": lambda a, b: np.where((a > 0) & ~(b > 0) | (a[..., :1] < b), a, 2) + ((a > 0) ^ (b > 0)),
    "precedence": lambda a, b: a - (b - a) / (2 + b * b) * -(a + b) - np.negative(-a) / (3 / (b + 2)),
    "vectors": lambda a, b: np.cross(a, b) + np.sum(a * b, axis=-1, keepdims=True) + a[..., ::-1] @ TABLE[:3],
    "curves": lambda a, b: np.arccos(a) + np.tanh(b) + np.exp(a) * np.sign(b) + np.arctan2(a, b) + np.cbrt(a),
    "intrinsics": lambda a, b: s.normalize(a - a) + s.smoothstep(0.5, -0.5, a) + s.step(0, b) + s.lerp(0, 1, b),
    "integers": lambda a, b: s.take(TABLE, (a[..., :1] * 9).astype(np.int32) & 7) + np.clip(b, -0.2, a * a),
    "ramps": lambda a, b: np.interp(a, [-1, 0, 0.5], [0, 0.1, 1]) + np.select([b < 0, b < 0.5], [0.1, 0.5], 1.0),
    "in_place": assign_in_place, "divide_integers": divide_integers, "use_reserved_names": use_reserved_names,
    "unsigned": lambda a, b: ((abs(a) * 99).astype(np.uint32) * 747796405 + 2891336453 >> 24).astype(np.float32),
    "bit_cast": lambda a, b: (a.view(np.uint32) >> 9 | 0x3F800000).view(np.float32),
    "fibonacci": run_fibonacci, "nested_loops": run_nested_loops, "mask": assign_under_mask,
    "divide_unsigned": divide_unsigned,
    "matrix_per_fragment": lambda a, b: np.matvec(np.stack([a, b, a * b], axis=-2), b),
    "einsum": lambda a, b: np.einsum("ij,nj->ni", TABLE[:3], b),
    "int64": lambda a, b: (a * 20).astype(int) % 3 / 2 + np.fmod((b * 9).astype(int), 4) + s.saturate(a.astype(float)),
    "near_zero": lambda a, b: np.expm1(a * 1e-6) * 1e6 + np.log1p(b * 1e-6) * 1e6 + np.expm1(a) + np.log1p(b),
    "special": lambda a, b: np.hypot(a, b) + np.log10(b + 2) + np.sinh(a) + np.cosh(b) + ((a > 0) > (b > 0)),
}  # fmt: skip


@dataclass(frozen=True)
class Formula(ndotl.Lighting):
    name: str = ""

    def direct(self, surface, light):
        float3, half = surface.normal * 0.99, light.direction * 0.99  # reserved words
        return FORMULAS[self.name](float3, half)


class Mirror(ndotl.Lighting):
    def indirect(self, surface, environment):
        return environment.diffuse(surface.normal) + 2 * environment.specular(surface.view, surface.roughness)


class Dither(ndotl.Raster):
    def keep(self, fragment):
        return np.sum(fragment.pixel.astype(np.int32), axis=-1, keepdims=True) % 2 == 0


def create_symbols(*names):
    return [create_input(name, (BATCH_LENGTH, ARRAYS[name].shape[1])) for name in names]


SURFACE_SYMBOLS, LIGHT_SYMBOLS = (
    cls(**create_struct_inputs(name)) for cls, name in ((ndotl.SurfacePoint, "surface"), (ndotl.Light, "light"))
)
ENVIRONMENT = Environment(SKY.diffuse, SKY.reflection)
FRAGMENT_SYMBOLS = Fragment(
    **{name: create_symbols(name)[0] for name in ("normal", "first_normal", "face_normal", "pixel")}
)
# Each kind's calls: the method's name, its arguments as symbols and its arguments as arrays.
CALLS = {
    "raster": [("keep", [FRAGMENT_SYMBOLS], [FRAGMENT])],
    "interpolation": [("normal", [FRAGMENT_SYMBOLS, None], [FRAGMENT, WEIGHTS])],
    "lights": [("at_vertex", [*create_symbols("normal"), LIGHT_SYMBOLS], [ARRAYS["normal"], LIGHT])],
    "lighting": [
        ("direct", [SURFACE_SYMBOLS, LIGHT_SYMBOLS], [SURFACE, LIGHT]),
        ("indirect", [SURFACE_SYMBOLS, Environment(ENGINE_SKY.diffuse, ENGINE_SKY.reflection)], [SURFACE, ENVIRONMENT]),
    ],
    "ambient": [
        (method, [ENGINE_SKY, *create_symbols(*names)], [SKY, *map(ARRAYS.get, names)])
        for method, names in (("diffuse", ["normal"]), ("specular", ["face_normal", "cos_angle"]))
    ],
    "fog": [("visibility", [SURFACE_SYMBOLS], [SURFACE])],
    **{
        kind: [(method, create_symbols(*names), [ARRAYS[name] for name in names])]
        for kind, method, *names in (
            ("attenuation", "factor", "distance", "range"),
            ("cone", "factor", "cos_angle", "cos_inner", "cos_outer"),
            ("blend", "combine", "source", "destination"),
            ("tonemap", "map", "color"),
        )
    },
}


def list_struct_cases(context, stage):
    """Each field that a vertex or surface stage replaces, as a symbol and as an array."""
    proxy, material = StructStageProxy(context, stage), context.object.material_instance.material
    if stage.kind == "vertex":
        matrices = {"rows": tuple(MATRIX), "normal_rows": tuple(np.linalg.inv(MATRIX).T)}
        model = Transform(**matrices, translation=[1, 2, 3], handedness=[-1], size=[context.object.size])
        changes, expected = proxy.trace_vertex(), stage.transform(MeshVertex(**VALUES["vertex"]), model)
    else:
        maps = {name: replace(getattr(material, name), texture=Waves()) for name in TEXTURE_MAPS}
        changes = proxy.trace_surface(SURFACE_SYMBOLS, context.uniforms.bind_material(material))
        expected = stage.describe(SURFACE, replace(material, **maps))
    function = changes.define_function()
    for field, width in STRUCT_FIELDS[stage.kind].items():
        if was_replaced(expected, field):
            name, code = f"{function}_{field}", f"{function}({stage.kind}).{field}"
            context.definitions.define(Definition(name, f"#define {name} {code}", [function]))
            yield create_input(name, (BATCH_LENGTH, width)), getattr(expected, field)


def list_cases(context, stage):
    if stage.kind not in CALLS:
        return list(list_struct_cases(context, stage))
    proxy = (FragmentStageProxy if stage.kind in ("raster", "interpolation") else StageProxy)(context, stage)
    return [
        (getattr(proxy, method)(*symbols), getattr(stage, method)(*arrays))
        for method, symbols, arrays in CALLS[stage.kind]
    ]


def list_stages(kind):
    if kind == "raster":  # the bundled ones keep every fragment, or are refused
        return [Dither()]
    stages = [stage() for stage in Registry().stages[kind].values()]
    return [*stages, Mirror(), *map(Formula, FORMULAS)] if kind == "lighting" else stages


@pytest.mark.parametrize("target", ["glsl", "unity"])
@pytest.mark.parametrize("kind", ["vertex", "surface", *CALLS])
def test_values_match_numpy(kind, target, tmp_path):
    source = {"scene": {"objects": [{"material": TEXTURE_MAPS | {"alpha": "opaque"}}]}}
    exported = select_exported_object(ndotl.Renderer(source, engine="numpy"), "test", None, None)
    exporter = Registry().exporters[target]()
    context = ExportContext(exporter, exported, UniformTable(exporter, Formula))
    stages = list_stages(kind)
    cases = [(stage, *case) for stage in stages for case in list_cases(context, stage)]
    assert len(cases) >= len(stages)
    inputs = {f"{struct}.{name}": values for struct, fields in VALUES.items() for name, values in fields.items()}
    padded = [s.vector(value, 0, 0, 0)[..., :4] for _, value, _ in cases]
    results = evaluate_graphs(context, ENGINE, inputs | ARRAYS, padded, tmp_path)
    for result, (stage, value, expected) in zip(results, cases, strict=True):
        actual = result[:, : value.shape[-1]]
        np.testing.assert_allclose(actual, np.broadcast_to(expected, actual.shape), 1e-3, 1e-3, err_msg=str(stage))
