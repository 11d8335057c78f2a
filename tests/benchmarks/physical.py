"""Textured PBR with a filtered sun shadow, against the same shading in GLSL on llvmpipe."""

import numpy as np
from opengl import (
    FRAMEBUFFER_SRGB,
    SRGB8_ALPHA8,
    compute_radiance,
    compute_view_projection,
    get_context,
    normalize,
    set_uniforms,
    transform_to_world,
)
from scenes import EYE, HD, make_document, make_marble_texture, make_object_grid, make_sphere
from timing import compare_frame_times, compute_mismatch_fraction, make_camera_callback

import ndotl

SHADOW_MAP_SIZE = 2048
VERTEX_SHADER = """#version 330
    uniform mat4 to_clip; in vec3 positions, normals; in vec2 uvs; out vec3 P, normal; out vec2 uv;
    void main() { P = positions; normal = normals; uv = uvs; gl_Position = to_clip * vec4(positions, 1); }"""
FRAGMENT_SHADER = """#version 330
    uniform sampler2D albedos, parameter_map; uniform sampler2DShadow depths; uniform mat4 to_light;
    uniform vec3 eye, L, tint, ambient, color; uniform float normal_offset;
    in vec3 P, normal; in vec2 uv; out vec4 pixel;
    float sat(float x) { return clamp(x, 0., 1.); }
    float pow5(float x) { return x * x * x * x * x; }
    vec3 sum_scattering(vec3 f0, float lost, float grazing) {
        return mix(f0, vec3(1), grazing) * (1. - lost) / (1. - mix(f0, vec3(1), 1. / 21.) * lost);
    }
    void main() {
        vec3 N = normalize(normal), V = normalize(eye - P), H = normalize(L + V);
        vec3 A = color * texture(albedos, uv).rgb, parameters = texture(parameter_map, uv).rgb;
        float m = parameters.b, a = parameters.g * parameters.g, a2 = a * a, nl = sat(dot(N, L)), nv = abs(dot(N, V));
        float spread = dot(N, H) * dot(N, H) * (a2 - 1.) + 1., edge = pow5(sat(1. - dot(V, H)));
        float vis = .5 / max(nl * sqrt(mix(a2, 1., nv * nv)) + nv * sqrt(mix(a2, 1., nl * nl)), 1e-12);
        vec3 direct = A * (1. - m) * .96 * (1. - edge)
            + mix(mix(vec3(.04), A, m), vec3(1), edge) * a2 / (spread * spread) * vis;
        float lost = a * nv * (a * (1.501 + .726 * nv) + .051) / (nv * nv + a * (1.442 * nv + .77 * a) + 1e-4);
        float grazing = (pow5(1. - nv) * (nv + .449 * a + 1e-4) + .262 * a * (1. - nv) * (1. - nv))
            / (nv + a * (.782 + 13.42 * a) + 1e-4);
        vec3 dielectric = sum_scattering(vec3(.04), lost, grazing);
        vec3 indirect = A * (1. - m) * (1. - dielectric) + mix(dielectric, sum_scattering(A, lost, grazing), m);
        // Four bilinear comparisons read 4×4 texels at most, as ndotl's filter does.
        vec3 at = (to_light * vec4(P + N * normal_offset, 1)).xyz * .5 + .5;
        float lit = 0.;
        for (int i = 0; i < 4; i++) lit += texture(depths, at + vec3(vec2(i % 2, i / 2) * 1.5 - .75, 0) / 2048.) / 4.;
        pixel = vec4(indirect * ambient + direct * tint * nl * lit, 1);
    }"""


class PhysicalOpenGL:
    """The shadow map is drawn once, since the light is static; ndotl also caches its map."""

    def __init__(self, document):
        gl, self.scene = get_context(), document["scene"]
        (sun,), objects = self.scene["lights"], self.scene["objects"]
        self.program = gl.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
        caster = gl.program(vertex_shader=VERTEX_SHADER, fragment_shader="#version 330\nvoid main() {}")
        spheres = sorted(objects[:-1], key=lambda item: np.linalg.norm(np.subtract(item["position"], EYE)))
        self.batches = [
            (self.create_vertex_array(items, self.program), items[0]["material"]["color"])
            for items in (spheres, objects[-1:])
        ]
        material, light_direction = objects[0]["material"], -normalize(sun["direction"])
        depths = gl.depth_texture((SHADOW_MAP_SIZE, SHADOW_MAP_SIZE))
        depths.repeat_x = depths.repeat_y = False
        to_light = compute_view_projection(
            {"position": light_direction * 20, "orthographic": 9.0, "near": 0, "far": 60}, 1
        )[0]
        set_uniforms(caster, {"to_clip": to_light})
        gl.framebuffer(depth_attachment=depths).use()
        gl.enable_only(gl.DEPTH_TEST)
        gl.clear()
        self.create_vertex_array(spheres, caster).render()
        for texture_unit, (name, encoding) in enumerate(
            [("texture", {"internal_format": SRGB8_ALPHA8}), ("roughness_map", {})]
        ):
            texture = gl.texture(material[name].shape[1::-1], 4, material[name][::-1].tobytes(), **encoding)
            texture.build_mipmaps()
            texture.use(texture_unit)
        depths.use(2)
        self.program["parameter_map"], self.program["depths"] = 1, 2
        set_uniforms(
            self.program,
            {
                "to_light": to_light,
                "L": light_direction,
                "tint": compute_radiance(sun),
                "ambient": self.scene["ambient"],
                "normal_offset": 3 * 9 / SHADOW_MAP_SIZE,
            },
        )
        self.target = gl.framebuffer(gl.texture(HD, 4, internal_format=SRGB8_ALPHA8), gl.depth_renderbuffer(HD))

    @staticmethod
    def create_vertex_array(items, program):
        gl, parts = get_context(), [transform_to_world(item) for item in items]
        starts = np.cumsum([0] + [len(arrays["positions"]) for arrays, _ in parts])
        triangles = np.concatenate([part[1] + start for part, start in zip(parts, starts, strict=False)])
        columns = {name: np.concatenate([arrays[name] for arrays, _ in parts]).astype("f4") for name in parts[0][0]}
        buffers = [
            (gl.buffer(values.tobytes()), f"{values.shape[1]}f", name)
            for name, values in columns.items()
            if program.get(name, None)
        ]
        return gl.vertex_array(program, buffers, gl.buffer(triangles.astype("i4").tobytes()))

    def render(self, position):
        gl, to_clip = (
            get_context(),
            compute_view_projection(self.scene["camera"] | {"position": position}, HD[0] / HD[1])[0],
        )
        self.target.use()
        gl.enable_only(gl.DEPTH_TEST | gl.CULL_FACE)
        gl.enable_direct(FRAMEBUFFER_SRGB)
        gl.front_face = "cw"
        self.target.clear(0, 0, 0, 1)
        for geometry, color in self.batches:
            set_uniforms(self.program, {"to_clip": to_clip, "eye": position, "color": color})
            geometry.render()
        pixels = np.empty((HD[1], HD[0], 4), "u1")
        self.target.read_into(pixels, components=4)
        return pixels


def make_scene():
    metallic_roughness = make_marble_texture(1024)[..., [1, 2, 0, 3]].copy()
    maps = {
        "texture": make_marble_texture(1024),
        "roughness_map": metallic_roughness,
        "metallic_map": metallic_roughness,
        "roughness": 1,
        "metallic": 1,
    }
    result = make_document(make_object_grid(make_sphere(64, 32), **maps), EYE, HD, lighting="pbr")
    result["scene"]["lights"][0] |= {"shadows": True, "intensity": 1.5}
    result["scene"]["ambient"] = [0.15, 0.15, 0.2]
    return result


if __name__ == "__main__":
    renderer, peer = ndotl.Renderer(make_scene()), PhysicalOpenGL(make_scene())
    mismatch = compute_mismatch_fraction(renderer.render().image, peer.render(EYE), 8)
    ndotl_ms, peer_ms = compare_frame_times(make_camera_callback(renderer), peer.render, EYE)
    print(
        f"ndotl {ndotl_ms:.1f} ms   llvmpipe {peer_ms:.1f} ms   "
        f"{peer_ms / ndotl_ms:.2f}x   {mismatch:.2%} over 8 levels apart"
    )
