"""A host application that draws a scene with exported GLSL, using only the state that each shader's header lists."""

import ctypes
import io
import re
from functools import cache

import numpy as np
import pytest
from PIL import Image

import ndotl
from ndotl.exporting import make_identifier
from ndotl.shading import srgb_to_linear

GL = {
    "ZERO": 0, "ONE": 1, "SRC_COLOR": 0x300, "ONE_MINUS_SRC_COLOR": 0x301, "SRC_ALPHA": 0x302,
    "ONE_MINUS_SRC_ALPHA": 0x303, "DST_ALPHA": 0x304, "ONE_MINUS_DST_ALPHA": 0x305, "DST_COLOR": 0x306,
    "ONE_MINUS_DST_COLOR": 0x307, "SRC_ALPHA_SATURATE": 0x308, "FUNC_ADD": 0x8006, "MIN": 0x8007, "MAX": 0x8008,
    "FUNC_SUBTRACT": 0x800A, "FUNC_REVERSE_SUBTRACT": 0x800B, "NEAREST": 0x2600, "LINEAR": 0x2601,
    "NEAREST_MIPMAP_NEAREST": 0x2700, "LINEAR_MIPMAP_NEAREST": 0x2701, "LINEAR_MIPMAP_LINEAR": 0x2703,
    "NEAREST_MIPMAP_LINEAR": 0x2702,
    "LEQUAL": "<=", "LESS": "<", "EQUAL": "==", "GREATER": ">", "GEQUAL": ">=", "ALWAYS": "1",
}  # fmt: skip
# For the calls that moderngl does not wrap.
RAW_ENUMS = {
    "NEVER": 0x200, "LESS": 0x201, "EQUAL": 0x202, "LEQUAL": 0x203, "GREATER": 0x204, "NOTEQUAL": 0x205,
    "GEQUAL": 0x206, "ALWAYS": 0x207, "ZERO": 0, "KEEP": 0x1E00, "REPLACE": 0x1E01, "INCR": 0x1E02, "DECR": 0x1E03,
    "INVERT": 0x150A, "INCR_WRAP": 0x8507, "DECR_WRAP": 0x8508, "STENCIL_TEST": 0xB90, "TRUE": 1, "FALSE": 0,
    "FRAMEBUFFER": 0x8D40, "RENDERBUFFER": 0x8D41, "DEPTH24_STENCIL8": 0x88F0, "DEPTH_STENCIL_ATTACHMENT": 0x821A,
    "POLYGON_OFFSET_FILL": 0x8037, "DEPTH_AND_STENCIL_BITS": 0x500,
}  # fmt: skip
MESH_ATTRIBUTES = {
    "position": "positions",
    "normal": "normals",
    "uv": "uvs",
    "uv1": "uvs1",
    "color": "colors",
    "tangent": "tangents",
}


@cache
def get_gl_context():
    return pytest.importorskip("moderngl", reason="needs OpenGL").create_context(standalone=True, backend="egl")


def call_gl(name, *arguments):
    """Calls an OpenGL function. A string argument is an enum's name or a number."""
    get_address = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
    get_address.restype = ctypes.c_void_p
    values = [
        RAW_ENUMS[each] if each in RAW_ENUMS else float(each) if "." in str(each) else int(each) for each in arguments
    ]
    types = [ctypes.c_float if isinstance(value, float) else ctypes.c_int for value in values]
    ctypes.CFUNCTYPE(None, *types)(get_address(name.encode()))(*values)


def reset_raw_state():
    call_gl("glDisable", "STENCIL_TEST")
    call_gl("glDisable", "POLYGON_OFFSET_FILL")
    call_gl("glColorMask", 1, 1, 1, 1)
    call_gl("glStencilMask", 255)


def create_target(color):
    """A framebuffer with cleared depth and stencil."""
    depth = get_gl_context().depth_renderbuffer(color.size)
    target = get_gl_context().framebuffer(color, depth)
    target.use()
    call_gl("glBindRenderbuffer", "RENDERBUFFER", depth.glo)
    call_gl("glRenderbufferStorage", "RENDERBUFFER", "DEPTH24_STENCIL8", *color.size)
    call_gl("glFramebufferRenderbuffer", "FRAMEBUFFER", "DEPTH_STENCIL_ATTACHMENT", "RENDERBUFFER", depth.glo)
    call_gl("glClear", "DEPTH_AND_STENCIL_BITS")
    return target


def copy_opaque_scene(target):
    """Binds copies of the colour and depth to the texture units 12 and 13."""
    gl = get_gl_context()
    color = gl.texture(target.size, 4, target.read(components=4, dtype="f4"), dtype="f4")
    depth = gl.texture(target.size, 1, target.read(components=1, attachment=-1, dtype="f4"), dtype="f4")
    depth.filter = gl.NEAREST, gl.NEAREST
    for unit, texture in (12, color), (13, depth):
        texture.repeat_x = texture.repeat_y = False
        texture.use(unit)
    return color, depth


def set_uniforms(program, **values):
    for name, value in values.items():
        if (uniform := program.get(name, None)) is not None:
            uniform.value = tuple(np.asarray(value).T.ravel().tolist()) if np.ndim(value) else value


def get_camera_uniforms(view):
    axes, matrix, projection = np.array([view.right, view.up, view.back]), np.eye(4), np.zeros((4, 4))
    matrix[:3] = np.column_stack([axes, -axes @ view.eye])
    # ndotl's fitted near plane can be too close for a 24-bit depth buffer to resolve distant objects.
    near, far = view.near if view.orthographic else max(view.near, view.far / 1000), view.far
    projection[0, 0], projection[1, 1] = 2 * view.fx / view.width, 2 * view.fy / view.height
    projection[3] = (0, 0, 0, 1) if view.orthographic else (0, 0, -1, 0)
    projection[:2] += np.outer([2 * view.cx / view.width - 1, 1 - 2 * view.cy / view.height], projection[3])
    projection[2, 2:] = np.divide((2, far + near) if view.orthographic else (far + near, 2 * far * near), near - far)
    return {
        "view_matrix": matrix,
        "projection_matrix": projection,
        "camera_position": view.eye,
        "camera_near": near,
        "camera_far": far,
        "viewport_width": view.width,
        "viewport_height": view.height,
    }


def bind_textures(program, header, files):
    entries = re.findall(r"(\w+): (\S+\.(?:png|npy));(.*?)filter GL_(\w+), GL_(\w+)", header)
    for unit, (name, file, steps, minify, magnify) in enumerate(entries):
        data = io.BytesIO(files[file])
        pixels = np.load(data) if file.endswith("npy") else np.asarray(Image.open(data)) / 255
        if "decode sRGB" in steps:
            pixels[..., :3] = srgb_to_linear(pixels[..., :3])
        if "premultiply" in steps:
            pixels[..., :3] *= pixels[..., 3:]
        texture = get_gl_context().texture(pixels.shape[1::-1], 4, pixels[::-1].astype("f4").tobytes(), dtype="f4")
        if "MIPMAP" in minify:
            texture.build_mipmaps()
        texture.filter = GL[minify], GL[magnify]
        texture.repeat_x = texture.repeat_y = "GL_REPEAT" in steps
        texture.use(unit)
        set_uniforms(program, **{name: unit})


def set_state(header, target, mirrored):
    def parse_arguments(function):
        return re.search(rf"{function}\((.*?)\)", header)[1].replace("GL_", "").split(", ")

    gl, has_blending, has_culling = get_gl_context(), "glEnable(GL_BLEND)" in header, "glEnable(GL_CULL_FACE)" in header
    gl.enable_only(gl.DEPTH_TEST | gl.BLEND * has_blending | gl.CULL_FACE * has_culling)
    if has_blending:
        gl.blend_func = tuple(GL[name] for name in parse_arguments("glBlendFuncSeparate"))
        gl.blend_equation = tuple(GL[name] for name in parse_arguments("glBlendEquationSeparate"))
    if has_culling:
        gl.cull_face = parse_arguments("glCullFace")[0].lower()
    gl.depth_func, target.depth_mask = GL[parse_arguments("glDepthFunc")[0]], parse_arguments("glDepthMask") == ["TRUE"]
    gl.front_face = "cw" if (parse_arguments("glFrontFace") == ["CW"]) != mirrored else "ccw"
    gl.provoking_vertex = gl.FIRST_VERTEX_CONVENTION if "FIRST_VERTEX" in header else gl.LAST_VERTEX_CONVENTION
    target.use()
    reset_raw_state()
    for capability in re.findall(r"glEnable\(GL_(STENCIL_TEST|POLYGON_OFFSET_FILL)\)", header):
        call_gl("glEnable", capability)
    for function in re.findall(r"(glStencil\w+|glPolygonOffset|glColorMask)\(", header):
        call_gl(function, *parse_arguments(function))


def draw_pass(program, header, draw, lamps, stage, receiver):
    def set_lights(prefix, indices):
        for slot, index in enumerate(indices):
            for field in "type", "position", "direction", "color", "range", "cos_inner", "cos_outer":
                set_uniforms(program, **{f"{prefix.format(slot)}.{field}": getattr(lamps, field)[index].tolist()})

    visible = np.flatnonzero(lamps.layers & receiver.layers[0]).tolist()
    directional = sorted(
        np.flatnonzero(lamps.type == 0), key=lambda index: -lamps.color[index] @ [0.2126, 0.7152, 0.0722]
    )
    main, rule = [index for index in directional[:1] if index in visible], re.search(r"Lamps (\w+):|$", header)[1]
    selected = {"all": visible, "main": main, "additional": [index for index in visible if index not in main]}.get(
        rule, []
    )
    if rule == "chosen":
        selection = stage.select(lamps, receiver)
        selected = np.flatnonzero(selection.pixel)
        if selection.vertex is not None:
            set_lights("vertex_lamps[{}]", at_vertex := np.flatnonzero(selection.vertex))
            terms = {f"faint_harmonic_{index}": term for index, term in enumerate(selection.harmonics[0])}
            set_uniforms(program, vertex_lamp_count=len(at_vertex), **terms)
    for number, drawn in enumerate([[index] for index in selected] if "Once for each" in header else [selected]):
        set_uniforms(program, lamp_count=len(drawn), first_draw=number == 0, **{"one_lamp.direction": (0, 0, -1)})
        set_lights("lamps[{}]", drawn)
        set_lights("one_lamp", drawn[:1])
        draw()


def render_with_opengl(source, overrides):
    """The scene's `color` and its tone-mapped `image`, as OpenGL draws them."""
    gl, renderer = get_gl_context(), ndotl.Renderer(source, overrides, engine="numpy")
    scene, view = renderer.build_scene(), renderer.resolve_view()
    instances, size, lamps = scene.instances, (view.width, view.height), scene.illumination(view).lamps
    color = gl.texture(size, 4, dtype="f4")
    target = create_target(color)
    color.write(np.broadcast_to(scene.output.background, (size[0] * size[1], 4)).reshape(size[1], -1)[::-1].tobytes())

    def get_sort_key(index):
        first_pass = instances.material_instances[index].passes[0]
        queue = max(first_pass.queue, 2501 * bool(first_pass.reads))
        return queue, (queue > 2500) * instances.matrices[index][:3, 3] @ view.back

    exports, opaque_textures = {}, None
    for index in sorted(range(len(instances.meshes)), key=get_sort_key):
        mesh, material, matrix = instances.meshes[index], instances.material_instances[index], instances.matrices[index]
        if (key := (material, mesh.colors is None, mesh.tangents is None)) not in exports:
            exports[key] = ndotl.export_shaders(source, "glsl", None, overrides, object=int(instances.objects[index]))
        if opaque_textures is None and get_sort_key(index)[0] > 2500:
            opaque_textures = copy_opaque_scene(target)
        files, points = exports[key], mesh.positions @ matrix[:3, :3].T + matrix[:3, 3]
        receiver = ndotl.Receivers(points.min(axis=0)[None], points.max(axis=0)[None], instances.layers[[index]])
        *stems, last = sorted(name.removesuffix(".frag") for name in files if name.endswith(".frag"))
        for stem, stages in zip(stems, material.passes, strict=True):
            program = gl.program(vertex_shader=files[f"{stem}.vert"], fragment_shader=files[f"{stem}.frag"])
            header = " ".join(files[f"{stem}.frag"].partition("\n\n")[0].replace("//", "").split())
            buffers = []
            for name, values in (
                mesh.attributes | {name: getattr(mesh, key) for name, key in MESH_ATTRIBUTES.items()}
            ).items():
                if program.get(f"in_{make_identifier(name)}", None) is not None:
                    values = np.zeros((len(points), 2), "f4") if values is None else values
                    buffers.append((gl.buffer(values.tobytes()), f"{values.shape[1]}f", f"in_{make_identifier(name)}"))
            bind_textures(program, header, files)
            set_uniforms(program, opaque_color=12, opaque_depth=13)
            set_state(header, target, np.linalg.det(matrix) < 0)
            set_uniforms(program, model_matrix=matrix, scene_time=scene.time, **get_camera_uniforms(view))
            array = gl.vertex_array(program, buffers, gl.buffer(mesh.triangles.tobytes()))
            draw_pass(program, header, array.render, lamps, stages.lights, receiver)
    display_target = gl.simple_framebuffer(size)
    display_target.use()
    reset_raw_state()
    gl.enable_only(0)
    color.use(0)
    program = gl.program(vertex_shader=files[f"{last}.vert"], fragment_shader=files[f"{last}.frag"])
    gl.vertex_array(program, []).render(vertices=3)
    arrays = np.frombuffer(color.read(), "f4"), np.frombuffer(display_target.read(components=4), "u1")
    return [array.reshape(size[1], size[0], 4)[::-1] for array in arrays]
