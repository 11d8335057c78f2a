import numpy as np
import pytest

from ndotl import CubeMap, Texture
from ndotl.shading import linear_to_srgb

SRGB8_ALPHA8 = 0x8C43
TEXTURE_CUBE_MAP_SEAMLESS = 0x884F
VERTEX_SHADER = "#version 330\nin vec2 position; void main() { gl_Position = vec4(position, 0, 1); }"
FRAGMENT_SHADER = """#version 330
uniform sampler2D image; uniform vec2 uv_dx, uv_dy; out vec4 pixel;
void main() { pixel = texture(image, uv_dx * gl_FragCoord.x + uv_dy * gl_FragCoord.y); }"""
CUBE_FRAGMENT_SHADER = """#version 330
uniform samplerCube image; uniform vec3 center, dx, dy; out vec4 pixel;
void main() { vec3 direction = center + dx * (gl_FragCoord.x - 16) + dy * (gl_FragCoord.y - 16); pixel = LOOKUP; }"""


def create_draw(gl, fragment_shader):
    """Returns a program, and a function that draws 32 × 32 pixels with it and returns their RGBA."""
    program = gl.program(vertex_shader=VERTEX_SHADER, fragment_shader=fragment_shader)
    positions = gl.buffer(np.array([-1, -1, 3, -1, -1, 3], "f4").tobytes())
    triangle = gl.vertex_array(program, [(positions, "2f", "position")])
    target = gl.framebuffer(gl.texture((32, 32), 4, dtype="f4"))
    target.use()

    def draw_pixels():
        triangle.render()
        return np.frombuffer(target.read(components=4, dtype="f4"), "f4").reshape(-1, 4)

    return program, draw_pixels


@pytest.fixture
def gl():
    context = pytest.importorskip("moderngl", reason="needs OpenGL").create_context(standalone=True, backend="egl")
    yield context
    context.release()


@pytest.mark.parametrize("shape", [(256, 256), (100, 75), (37, 300)])
def test_noise_matches_opengl_within_8_codes_at_every_lod(gl, shape):
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 256, (*shape, 4), np.uint8)
    gl_texture = gl.texture(shape[::-1], 4, pixels[::-1].tobytes(), internal_format=SRGB8_ALPHA8)
    gl_texture.build_mipmaps()
    gl_texture.use()
    program, draw_pixels = create_draw(gl, FRAGMENT_SHADER)
    texture, (y, x) = Texture.from_pixels(pixels), np.indices((32, 32)).reshape(2, -1, 1) + 0.5
    for scale in 2 ** np.arange(-11, 0, 0.8):
        uv_dx, uv_dy = rng.normal(size=(2, 2)) * scale
        program["uv_dx"], program["uv_dy"] = tuple(uv_dx), tuple(uv_dy)
        expected = draw_pixels()
        sampled = texture.sample(uv_dx * x + uv_dy * y, uv_dx, uv_dy)
        assert np.abs(linear_to_srgb(sampled) - linear_to_srgb(expected)).max() * 255 <= 8


@pytest.mark.parametrize("size", [64, 37])
@pytest.mark.parametrize("level", [None, 0, 1.5, 4, 6])
def test_cube_map_matches_opengl(gl, size, level):
    rng = np.random.default_rng(0)
    faces = rng.integers(0, 256, (6, size, size, 4), np.uint8)
    gl.enable_direct(TEXTURE_CUBE_MAP_SEAMLESS)
    gl_texture = gl.texture_cube((size, size), 4, faces.tobytes())
    gl_texture.build_mipmaps()
    gl_texture.use()
    lookup = "texture(image, direction)" if level is None else f"textureLod(image, direction, float({level}))"
    program, draw_pixels = create_draw(gl, CUBE_FRAGMENT_SHADER.replace("LOOKUP", lookup))
    cube_map, (y, x) = CubeMap.from_faces(faces, srgb=False), np.indices((32, 32)).reshape(2, -1, 1) + 0.5
    for scale in 2 ** np.arange(-8, -1, 0.25):
        center, dx, dy = rng.normal(size=(3, 3)) * [[1], [scale], [scale]]
        program["center"], program["dx"], program["dy"] = tuple(center), tuple(dx), tuple(dy)
        directions = center + dx * (x - 16) + dy * (y - 16)
        actual = cube_map.sample(directions, dx, dy) if level is None else cube_map.sample_level(directions, level)
        assert np.abs(actual - draw_pixels()).max() * 255 <= 2  # OpenGL stores its mip levels at 8 bits
