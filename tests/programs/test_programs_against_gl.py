"""A custom program and its pass state against the same shader in GLSL, on Mesa llvmpipe."""

import ctypes
from dataclasses import dataclass, replace

import numpy as np
import pytest

import ndotl
from ndotl.shading import ddx, ddy, fwidth, length, vector

SIZE, NEAR, FAR, TIME = 128, 0.5, 20.0, 0.7
CAMERA = {"position": [0, 0, 0], "rotation": [0, 0, 0], "fov": 90, "near": NEAR, "far": FAR}
VARYINGS, DERIVATIVES, TEXTURE, FACING = range(4)  # values of `mode`

# OpenGL may interpolate between vertices that are snapped to 1/256 pixel, and ndotl between exact ones. Every compared
# value but the texture changes by less than 1/4 per pixel, so it differs by less than 1/4 · 1/256.
TOLERANCE = 1e-3
# Edges, discard boundaries and intersections total under 2,000 pixels in length, and move by up to 1/256 pixel.
MAX_MISMATCH_COUNT = 8
# OpenGL's level of detail is shared by a 2 × 2 quad (up to 0.07 off, here) and uses an approximate logarithm (0.05).
# Adjacent levels of CHECKERS differ by at most 0.5. Snapping and filter weights add under 0.02.
TEXTURE_TOLERANCE = 0.12 * 0.5 + 0.02

# R, G and B have cells of 1, 2 and 4 texels, so each turns grey at another mip level.
CHECKERS = np.float32(np.dstack([(np.indices((16, 16)) // cell).sum(axis=0) % 2 for cell in (1, 2, 4, 32)]))
CHECKERS[..., 3] = 1
CHECKER_TEXTURE = ndotl.Texture.from_pixels(CHECKERS)


@dataclass(frozen=True)
class Ripple(ndotl.Program):
    mode: float = VARYINGS  # a float, so that every mode runs in one kernel
    writes_depth: bool = False

    def shade_vertex(self, vertex, model):
        position = model.point(vertex.position)
        clip = ndotl.get_uniforms().to_clip(position)
        wave = np.sin(2 * position[..., :1] + position[..., 2:] + vertex.time)
        # The factor moves no vertex on the screen, and changes only the perspective weights.
        clip = (clip + vector(0.1 * clip[..., 1:2], 0.05 * wave, 0, 0)) * (1 + 0.05 * position[..., :1])
        return vertex.replace(clip_position=clip, wave=wave, plane=position[..., :2], distance=-position[..., 2:])

    def shade_fragment(self, surface, inputs):
        field = np.sin(surface.plane[..., :1] + 2 * surface.plane[..., 1:]) * surface.distance / 4
        colors = [
            vector(0.5 + 0.5 * surface.wave, 0.5 + 0.2 * surface.plane),
            vector(0.5 + 4 * ddx(field), 0.5 + 4 * ddy(field), 4 * fwidth(field)),
            CHECKER_TEXTURE.sample(surface.uv * 80)[..., :3],
            vector(surface.facing > 0, surface.facing < 0, surface.wave > 0),
        ]
        color = sum(np.where(self.mode == mode, color, 0) for mode, color in enumerate(colors))
        return ndotl.FragmentOutput(
            vector(color * inputs.material.color[..., :3], 1),
            discard=length(surface.uv - 0.1) < 0.03,
            depth=surface.distance + 0.4 * np.sin(4 * surface.plane[..., :1]) if self.writes_depth else None,
        )


VERTEX_SHADER = """#version 450
uniform float near, far, time;
in vec3 position; in vec2 texcoord;
out float wave, distance; out vec2 plane, uv;
void main() {
    vec4 clip = vec4(position.xy, (position.z * (far + near) + 2 * far * near) / (near - far), -position.z);
    wave = sin(2 * position.x + position.z + time);
    clip.xy += vec2(0.1 * clip.y, 0.05 * wave);
    gl_Position = clip * (1 + 0.05 * position.x);
    plane = position.xy; distance = -position.z; uv = texcoord;
}"""
FRAGMENT_SHADER = """#version 450
uniform sampler2D checkers; uniform vec3 tint; uniform int mode; uniform float near, far, lod_bias;
in float wave, distance; in vec2 plane, uv;
out vec4 color;
void main() {
    float field = sin(plane.x + 2 * plane.y) * distance / 4;
    vec3 colors[] = {
        vec3(0.5 + 0.5 * wave, 0.5 + 0.2 * plane),
        vec3(0.5 + 4 * dFdxFine(field), 0.5 - 4 * dFdyFine(field), 4 * fwidthFine(field)),  // y points up
        texture(checkers, uv * 80, lod_bias).rgb,
        vec3(gl_FrontFacing, !gl_FrontFacing, wave > 0),
    };
    color = vec4(colors[mode] * tint, 1);
    if (length(uv - 0.1) < 0.03) discard;
    // DEPTH
}"""
DEPTH_STATEMENT = "gl_FragDepth = (1 / near - 1 / (distance + 0.4 * sin(4 * plane.x))) / (1 / near - 1 / far);"

GL_RENDERBUFFER, GL_FRAMEBUFFER, GL_DEPTH32F_STENCIL8, GL_DEPTH_STENCIL_ATTACHMENT = 0x8D41, 0x8D40, 0x8CAD, 0x821A
GL_STENCIL_TEST, GL_STENCIL_BUFFER_BIT, GL_DEPTH_COMPONENT, GL_FLOAT = 0xB90, 0x400, 0x1902, 0x1406
GL_COMPARISONS = {"less": 0x201, "equal": 0x202, "not_equal": 0x205, "always": 0x207}
GL_STENCIL_OPERATIONS = {"keep": 0x1E00, "replace": 0x1E01, "incr_sat": 0x1E02, "invert": 0x150A}


@dataclass
class Draw:
    """A parallelogram of 4 × 4 cells, with UVs from 0 to 0.2."""

    origin: tuple
    u_axis: tuple
    v_axis: tuple
    tint: tuple = (1, 1, 1)
    writes_depth: bool = False
    state: frozendict = frozendict()

    def build_mesh(self):
        coordinates = np.indices((5, 5)).reshape(2, -1).T / 4
        first_vertices = np.arange(25).reshape(5, 5)[:4, :4].reshape(-1, 1)
        return {
            "positions": np.float32(self.origin + coordinates @ [self.u_axis, self.v_axis]),
            "uvs": np.float32(coordinates * 0.2),
            "triangles": np.int32(first_vertices + np.array([0, 5, 6, 0, 6, 1])).reshape(-1, 3),
        }


def render_with_ndotl(engine, draws, mode):
    objects = [
        {
            "mesh": draw.build_mesh(),
            "material": {"color": list(draw.tint), "double_sided": True},
            "pipeline": {"program": Ripple(mode, draw.writes_depth), "passes": [dict(draw.state)]},
        }
        for draw in draws
    ]
    scene = {"camera": CAMERA, "lights": [], "objects": objects, "time": TIME}
    output = {"size": SIZE, "samples": 1, "channels": ["color", "depth"]}
    frame = ndotl.render({"scene": scene, "output": output}, engine=engine)
    return frame.color[..., :3], frame.depth


class GLRenderer:
    """moderngl has no stencil API, so the stencil state and the write masks are set through libGL."""

    def __init__(self, context):
        self.context, self.library = context, ctypes.CDLL("libGL.so")
        depth_stencil = context.depth_renderbuffer((SIZE, SIZE))
        self.target = context.framebuffer(context.texture((SIZE, SIZE), 4, dtype="f4"), depth_stencil)
        self.target.use()
        self.library.glBindRenderbuffer(GL_RENDERBUFFER, depth_stencil.glo)
        self.library.glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH32F_STENCIL8, SIZE, SIZE)
        self.library.glFramebufferRenderbuffer(
            GL_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT, GL_RENDERBUFFER, depth_stencil.glo
        )
        self.library.glEnable(GL_STENCIL_TEST)
        context.enable(context.DEPTH_TEST)
        context.depth_func = "<="
        texture = context.texture((16, 16), 4, CHECKERS[::-1].tobytes(), dtype="f4")
        texture.build_mipmaps()
        texture.use()
        self.programs = [
            context.program(VERTEX_SHADER, FRAGMENT_SHADER.replace("// DEPTH", statement))
            for statement in ("", DEPTH_STATEMENT)
        ]

    def render(self, draws, mode, lod_bias=0):
        """Returns RGB and the distance along the view axis, with row 0 on top."""
        self.set_state()
        self.target.clear()
        self.library.glClear(GL_STENCIL_BUFFER_BIT)
        for draw in draws:
            self.set_state(**draw.state)
            program, mesh = self.programs[draw.writes_depth], draw.build_mesh()
            uniforms = {"near": NEAR, "far": FAR, "time": TIME, "tint": draw.tint, "mode": mode, "lod_bias": lod_bias}
            for name, value in uniforms.items():
                program[name] = value
            vertices = self.context.buffer(np.hstack([mesh["positions"], mesh["uvs"]]))
            attributes = [(vertices, "3f 2f", "position", "texcoord")]
            self.context.vertex_array(program, attributes, self.context.buffer(mesh["triangles"])).render()
        color = np.frombuffer(self.target.read(dtype="f4"), "f4").reshape(SIZE, SIZE, 3)
        depth = np.empty((SIZE, SIZE), np.float32)
        self.library.glReadPixels(0, 0, SIZE, SIZE, GL_DEPTH_COMPONENT, GL_FLOAT, ctypes.c_void_p(depth.ctypes.data))
        assert self.context.error == "GL_NO_ERROR"
        distance = np.where(depth < 1, 1 / (1 / NEAR - depth * (1 / NEAR - 1 / FAR)), 0)
        return color[::-1], distance[::-1]

    def set_state(self, color_mask="rgba", depth_write=True, depth_offset=(0, 0), stencil=frozendict()):
        self.library.glColorMask(*(component in color_mask for component in "rgba"))
        self.library.glDepthMask(depth_write)
        self.context.polygon_offset = tuple(depth_offset)
        comparison = GL_COMPARISONS[stencil.get("compare", "always")]
        operations = (stencil.get(event, "keep") for event in ("on_fail", "on_depth_fail", "on_pass"))
        self.library.glStencilFunc(comparison, stencil.get("reference", 0), stencil.get("read_mask", 255))
        self.library.glStencilOp(*(GL_STENCIL_OPERATIONS[name] for name in operations))
        self.library.glStencilMask(stencil.get("write_mask", 255))


@pytest.fixture(scope="module")
def gl():
    context = pytest.importorskip("moderngl", reason="needs OpenGL").create_context(450, standalone=True, backend="egl")
    yield GLRenderer(context)
    context.release()


def count_mismatches(actual, expected, tolerance=TOLERANCE):
    """Counts the pixels that differ by more than `tolerance` in any component, or are NaN."""
    return np.count_nonzero(~(np.abs(np.atleast_3d(actual - expected)) <= tolerance).all(axis=-1))


FLOOR_AXES = (-1.53, -1.31, -1.62), (3.01, 0.23, -0.21), (0.13, 2.47, -2.33)
WALL_AXES = (-1.91, -1.83, -2.71), (3.77, 0.11, -0.13), (-0.07, 3.69, 0.09)  # cuts through the floor
BACK_FACE_AXES = (1.43, 0.53, -1.87), (-1.71, 0.19, -0.67), (0.11, 1.13, 0.17)
SHADING_DRAWS = [Draw(*FLOOR_AXES), Draw(*BACK_FACE_AXES)]


@pytest.mark.parametrize("mode", [VARYINGS, FACING], ids=["varyings", "facing"])
def test_clip_position_varyings_facing_and_discard(gl, engine, mode):
    expected_color, expected_depth = gl.render(SHADING_DRAWS, mode)
    color, depth = render_with_ndotl(engine, SHADING_DRAWS, mode)
    assert (expected_color > 0).sum(axis=(0, 1)).min() > 500
    assert count_mismatches(color, expected_color) <= MAX_MISMATCH_COUNT
    assert count_mismatches(depth, expected_depth) <= MAX_MISMATCH_COUNT


def test_derivatives(gl, engine):
    """A quad's fine derivatives are the forward differences of its top left pixel, so only that pixel is compared."""
    expected = gl.render(SHADING_DRAWS, DERIVATIVES)[0][::2, ::2]
    actual = render_with_ndotl(engine, SHADING_DRAWS, DERIVATIVES)[0][::2, ::2]
    assert expected[expected.any(axis=-1)].std(axis=0).min() > 20 * TOLERANCE
    assert count_mismatches(actual, expected) <= MAX_MISMATCH_COUNT / 4


def test_mip_selection_at_computed_uvs(gl, engine):
    actual = render_with_ndotl(engine, SHADING_DRAWS, TEXTURE)[0]
    unbiased, *biased = (gl.render(SHADING_DRAWS, TEXTURE, lod_bias)[0] for lod_bias in (0, -0.5, 0.5))
    assert count_mismatches(actual, unbiased, TEXTURE_TOLERANCE) <= MAX_MISMATCH_COUNT
    assert all(count_mismatches(actual, image, TEXTURE_TOLERANCE) > 500 for image in biased)


def test_depth_output(gl, engine):
    draws = [Draw(*FLOOR_AXES, writes_depth=True), Draw(*WALL_AXES, (1, 0.2, 0.2))]
    expected_color, expected_depth = gl.render(draws, VARYINGS)
    color, depth = render_with_ndotl(engine, draws, VARYINGS)
    assert count_mismatches(gl.render([Draw(*FLOOR_AXES), draws[1]], VARYINGS)[0], expected_color) > 100
    assert count_mismatches(color, expected_color) <= MAX_MISMATCH_COUNT
    assert count_mismatches(depth, expected_depth) <= MAX_MISMATCH_COUNT


def make_stencil_draws():
    """Writes 5 under one panel, and 1 or 0xF0 under the floor by its depth test. Then tests those values."""
    hidden = {"color_mask": "none", "depth_write": False}
    stencils = [
        {"reference": 5, "on_pass": "replace"},
        {"reference": 5, "compare": "not_equal", "on_pass": "incr_sat", "on_depth_fail": "invert", "write_mask": 0xF1},
        {"reference": 1, "compare": "equal", "read_mask": 0x0F},
        {"reference": 4, "compare": "less"},
    ]
    front_axes = (-1.01, -0.97, -1.11), (2.03, 0.02, 0), (0.01, 1.99, 0)
    return [
        Draw(*WALL_AXES, (0.3, 0.3, 0.3)),
        Draw(*BACK_FACE_AXES, state=hidden | {"stencil": stencils[0]}),
        Draw(*FLOOR_AXES, state=hidden | {"stencil": stencils[1]}),
        Draw(*front_axes, state={"stencil": stencils[2], "color_mask": "rb", "depth_write": False}),
        Draw(*front_axes, state={"stencil": stencils[3], "color_mask": "g"}),
    ]


def make_depth_offset_draws():
    """A coplanar decal, and a slope-scaled offset that moves the floor's intersection with the wall."""
    return [
        Draw(*BACK_FACE_AXES, (0.2, 0.2, 1), state={"depth_offset": (-1, -1)}),
        Draw(*BACK_FACE_AXES),
        Draw(*FLOOR_AXES, state={"depth_offset": (8, 0)}),
        Draw(*WALL_AXES, (1, 0.2, 0.2)),
    ]


@pytest.mark.parametrize("make_draws", [make_stencil_draws, make_depth_offset_draws])
def test_pass_state(gl, engine, make_draws):
    draws = make_draws()
    expected = gl.render(draws, VARYINGS)[0]
    for draw in draws:  # each draw's state must show in the image
        if draw.state:
            others = [replace(each, state={}) if each is draw else each for each in draws]
            assert count_mismatches(gl.render(others, VARYINGS)[0], expected) > 100
    assert count_mismatches(render_with_ndotl(engine, draws, VARYINGS)[0], expected) <= MAX_MISMATCH_COUNT
