import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndotl
from readers.model_builders import (
    QUAD,
    QUAD_UVS,
    Gltf,
    compute_area_vectors,
    encode_png,
    get_triangle_vertices,
    load_model_file,
    write_file,
)

QUARTER_ABOUT_Z = [0, 0, 0.5**0.5, 0.5**0.5]
QUAD_TRIANGLES = QUAD[[[0, 1, 2], [0, 2, 3]]]


@pytest.fixture
def gltf():
    return Gltf()


@pytest.fixture
def load_gltf(tmp_path, gltf):
    return lambda: load_model_file(tmp_path / "m.glb", gltf.encode_glb())


def test_text_with_a_byte_order_mark(tmp_path, gltf):
    (part,) = load_model_file(tmp_path / "m.gltf", "\ufeff" + gltf.encode_json()).parts
    assert_array_equal(part.mesh.uvs, QUAD_UVS)
    assert (part.material.lighting, part.material.metallic, part.material.double_sided) == ("pbr", 1, False)


def test_children_inherit_parent_transform(gltf, load_gltf):
    parent = {"children": [1], "translation": [0, 0, 5], "rotation": QUARTER_ABOUT_Z, "scale": [2, 1, 1]}
    gltf["nodes"] = [parent, {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 3, 0, 0, 1]}]
    assert_allclose(get_triangle_vertices(load_gltf())[0], [[1, 4, 5], [1, 8, 5], [-1, 8, 5]], atol=1e-6)


def test_instances_share_one_mesh(gltf, load_gltf):
    attributes = {
        "TRANSLATION": gltf.add_accessor([[0, 0, 1], [0, 0, 2]]),
        "ROTATION": gltf.add_accessor([[0, 0, 0, 127], [0, 0, 90, 90]], "i1", normalized=True),
    }
    gltf["nodes"][0] |= {"scale": [1, 1, 10], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}
    model = load_gltf()
    assert_allclose(get_triangle_vertices(model)[::2, 0], [[-1, -1, 10], [1, -1, 20]], atol=1e-6)
    assert model.parts[0].mesh is model.parts[1].mesh


@pytest.mark.parametrize(("mode", "indices"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_have_consistent_winding(gltf, load_gltf, mode, indices):
    gltf.primitive |= {"mode": mode, "indices": gltf.add_accessor(indices, "u1")}
    assert_array_equal(compute_area_vectors(load_gltf()), [[0, 0, 2]] * 2)


@pytest.mark.parametrize(
    ("mode", "lines"), [(0, []), (1, [0, 1, 2, 3]), (2, [0, 1, 1, 2, 2, 3, 3, 0]), (3, [0, 1, 1, 2, 2, 3])]
)
def test_points_and_lines(gltf, load_gltf, mode, lines):
    del gltf.primitive["indices"]
    gltf.primitive["mode"] = mode
    (part,) = load_gltf().parts
    assert (list(part.mesh.lines.ravel()), len(part.mesh.points)) == (lines, 0 if mode else 4)
    assert part.material.lighting == "unlit"


def test_sparse_morph_target_uses_node_weight(gltf, load_gltf):
    rows = {"bufferView": gltf.add_buffer_view(bytes([1])), "componentType": 5121}
    sparse = {
        "count": 1,
        "indices": rows,
        "values": {"bufferView": gltf.add_buffer_view(np.float32([0, 0, 4]).tobytes())},
    }
    gltf["accessors"].append({"componentType": 5126, "type": "VEC3", "count": 4, "sparse": sparse})
    gltf.primitive["targets"] = [{"POSITION": len(gltf["accessors"]) - 1}]
    gltf["meshes"][0]["weights"] = [1]
    assert_array_equal(get_triangle_vertices(load_gltf())[0, :, 2], [0, 4, 0])
    gltf["nodes"][0]["weights"] = [0.25]
    assert_array_equal(get_triangle_vertices(load_gltf())[0, :, 2], [0, 1, 0])


def test_skin_ignores_its_node_transform(gltf, load_gltf):
    gltf["nodes"] = [{"mesh": 0, "skin": 0, "translation": [9, 9, 9]}, {}, {"translation": [0, 0, 5]}]
    bind = [np.eye(4).ravel(), [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -1, 1]]
    gltf["skins"] = [{"joints": [1, 2], "inverseBindMatrices": gltf.add_accessor(bind)}]
    gltf.attributes["JOINTS_0"] = gltf.add_accessor([[0, 1, 0, 0]] * 4, "u1")
    gltf.attributes["WEIGHTS_0"] = gltf.add_accessor(
        [[255 - w, w, 0, 0] for w in (0, 51, 255, 0)], "u1", normalized=True
    )
    assert_allclose(
        get_triangle_vertices(load_gltf())[0], QUAD_TRIANGLES[0] + [[0, 0, 0], [0, 0, 0.8], [0, 0, 4]], atol=1e-6
    )


def test_quantized_and_interleaved_attributes(gltf, load_gltf):
    index = gltf.add_accessor(np.hstack([QUAD * 127.5 - 0.5, np.zeros((4, 1))]), "i1", normalized=True)
    gltf["accessors"][index]["type"] = "VEC3"
    gltf["bufferViews"][-1]["byteStride"] = 4
    gltf.attributes["POSITION"] = index
    assert_array_equal(get_triangle_vertices(load_gltf()), QUAD_TRIANGLES)


def test_texture_transform_maps_to_the_same_texel(gltf, load_gltf):
    transform = {"offset": [0.1, 0.2], "rotation": np.pi / 2, "scale": [2, 3], "texCoord": 1}
    gltf.set_material({"emissiveTexture": {"index": 0, "extensions": {"KHR_texture_transform": transform}}})
    emission_map = load_gltf().parts[0].material.emission_map
    # glTF's (0.5, 0.25) scales to (1, 0.75), rotates to (0.75, −1) and translates to (0.85, −0.8).
    assert_allclose(emission_map.transform.reshape(2, 3) @ [0.5, 1 - 0.25, 1], [0.85, 1 + 0.8], atol=1e-6)
    assert emission_map.uv_set == 1


def test_materials_and_samplers(gltf, load_gltf):
    texture_info, strength = {"index": 0}, {"KHR_materials_emissive_strength": {"emissiveStrength": 4}}
    pbr = {"baseColorTexture": texture_info, "metallicRoughnessTexture": texture_info}
    gltf.set_material(
        {
            "pbrMetallicRoughness": pbr,
            "occlusionTexture": texture_info,
            "emissiveFactor": [1, 0.5, 0],
            "extensions": strength,
        }
    )
    gltf["textures"][0]["sampler"], gltf["samplers"] = 0, [{"wrapS": 33071, "wrapT": 33648, "minFilter": 9728}]
    material = load_gltf().parts[0].material
    color, data = material.texture.texture, material.roughness_map.texture
    assert_array_equal(material.emission, [4, 2, 0])
    assert (color.srgb, data.srgb, color.wrap, color.minify, color.mipmaps) == (
        True,
        False,
        ("clamp", "mirror"),
        "nearest",
        None,
    )
    assert data is material.occlusion_map.texture
    assert data.pixels is color.pixels


@pytest.mark.parametrize(("name", "uri"), [("木 1.png", "%E6%9C%A8%201.png"), ("a%20b.png", "a%20b.png")])
def test_image_names_escaped_or_not(tmp_path, gltf, load_gltf, name, uri):
    write_file(tmp_path / name, encode_png())
    gltf.set_material({"emissiveTexture": {"index": 0}}, {"uri": uri})
    assert load_gltf().parts[0].material.emission_map is not None


def test_camera_and_light_units_are_converted(gltf, load_gltf):
    lights = [{"type": "spot", "intensity": 2 * np.pi, "range": 7, "spot": {"innerConeAngle": np.pi / 6}}]
    gltf["extensions"] = {"KHR_lights_punctual": {"lights": lights}}
    gltf["cameras"] = [{"type": "perspective", "perspective": {"yfov": np.pi / 2, "znear": 0.5}}]
    gltf["nodes"][0] |= {"camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}}
    gltf["nodes"][0] |= {"translation": [1, 2, 3], "rotation": [0, 0.5**0.5, 0, 0.5**0.5], "scale": [2, 3, 4]}
    model = load_gltf()
    (camera,), (light,) = model.cameras, model.lights
    assert_allclose(camera.pop("matrix"), [[0, 0, 1, 1], [0, 1, 0, 2], [-1, 0, 0, 3], [0, 0, 0, 1]], atol=1e-9)
    assert camera == {"fov": 90, "near": 0.5}
    assert_allclose([light["position"], light["direction"]], [[1, 2, 3], [-1, 0, 0]], atol=1e-9)
    assert_allclose([light[key] for key in ("intensity", "range", "angle", "inner_angle")], [2, 7, 90, 60])


def test_unsupported_required_extension_is_rejected_by_name(gltf, load_gltf):
    gltf["extensionsRequired"] = ["KHR_materials_unlit", "VENDOR_mesh_compression"]
    with pytest.raises(ndotl.Error, match=r"m\.glb: requires VENDOR_mesh_compression,"):
        load_gltf()


def test_draco_matches_uncompressed_box(shared):
    compressed, uncompressed = (
        load_model_file(shared / "data/gltf" / name) for name in ("Box-Draco/Box.gltf", "Box/Box.glb")
    )
    assert_allclose(np.abs(get_triangle_vertices(compressed)), 0.5, atol=1e-3)
    assert_allclose(
        *(np.unique(compute_area_vectors(model).round(2) + 0, axis=0) for model in (compressed, uncompressed))
    )


def add_skin(gltf, joints):
    gltf["skins"] = [{"joints": joints}]
    gltf.attributes["JOINTS_0"] = gltf.add_accessor([[0, 0, 0, 0]] * 4, "u1")
    gltf.attributes["WEIGHTS_0"] = gltf.add_accessor([[1, 0, 0, 0]] * 4)


def test_integers_written_as_decimals(tmp_path, gltf):
    text = json.dumps(json.loads(gltf.encode_json(), parse_int=float))
    assert_array_equal(get_triangle_vertices(load_model_file(tmp_path / "m.gltf", text)), QUAD_TRIANGLES)


def test_percent_encoded_data_uri(tmp_path, gltf):
    document = json.loads(gltf.encode_json())
    document["buffers"][0]["uri"] = document["buffers"][0]["uri"].replace("A", "%41")
    assert_array_equal(
        get_triangle_vertices(load_model_file(tmp_path / "m.gltf", json.dumps(document))), QUAD_TRIANGLES
    )


def test_later_minimum_version_is_refused(gltf, load_gltf):
    gltf["asset"] = {"version": "2.1", "minVersion": "2.1"}
    with pytest.raises(ndotl.Error, match=r"minVersion 2\.1"):
        load_gltf()


def test_float32_hemisphere_spot_is_180_degrees(gltf, load_gltf):
    cone = dict.fromkeys(["innerConeAngle", "outerConeAngle"], float(np.float32(np.pi / 2)))
    gltf["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "spot", "spot": cone}]}}
    gltf["nodes"][0]["extensions"] = {"KHR_lights_punctual": {"light": 0}}
    (light,) = load_gltf().lights
    assert light["angle"] == light["inner_angle"] == 180


def test_hidden_node_keeps_its_camera_and_zero_near_plane(gltf, load_gltf):
    gltf["cameras"] = [{"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 1, "znear": 0, "zfar": 5}}]
    gltf["nodes"].append({"camera": 0, "mesh": 0, "extensions": {"KHR_node_visibility": {"visible": False}}})
    gltf["scenes"][0]["nodes"].append(1)
    model = load_gltf()
    assert (len(model.parts), model.cameras[0]["near"]) == (1, 0)


@pytest.mark.parametrize("is_skinned", [False, True])
def test_rtc_center_keeps_double_precision(gltf, load_gltf, is_skinned):
    center = [6378137.123, -4510731.456, 0.789]
    gltf.update(extensions={"CESIUM_RTC": {"center": center}}, extensionsRequired=["CESIUM_RTC"])
    if is_skinned:
        gltf["nodes"] = [{"mesh": 0, "skin": 0}, {}]
        add_skin(gltf, [1])
    assert_allclose(get_triangle_vertices(load_gltf()) - center, QUAD_TRIANGLES, atol=1e-6)


@pytest.mark.parametrize(("mirrored_node", "expected_sign"), [(0, 1), (1, -1)])
def test_skeleton_root_determines_winding(gltf, load_gltf, mirrored_node, expected_sign):
    gltf["nodes"] = [{"mesh": 0, "skin": 0}, {"children": [2, 3]}, {}, {}]
    gltf["nodes"][mirrored_node]["scale"] = [-1, 1, 1]
    add_skin(gltf, [2, 3])
    model = load_gltf()
    assert np.linalg.det(model.parts[0].matrix) == expected_sign
    assert_allclose(get_triangle_vertices(model), QUAD_TRIANGLES * [expected_sign, 1, 1])


@pytest.mark.parametrize(("vertex_color", "expected"), [(None, [0.5, 0.75, 0.5]), ([1, 0, 0.5], [0.5, 0.25, 0.25])])
def test_lines_without_normals_add_emission(gltf, load_gltf, vertex_color, expected):
    gltf.set_material({"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.5, 0.5, 1]}, "emissiveFactor": [0, 0.25, 0]})
    gltf.primitive["mode"] = 1
    if vertex_color:
        gltf.attributes["COLOR_0"] = gltf.add_accessor([vertex_color] * 4)
    (part,) = load_gltf().parts
    assert_allclose((part.material.color * (part.mesh.colors[0] if vertex_color else 1))[:3], expected)


def test_morphed_colors_are_clamped(gltf, load_gltf):
    gltf.attributes["COLOR_0"] = gltf.add_accessor([[0.5, 0.5, 0.5]] * 4)
    gltf.primitive["targets"] = [{"COLOR_0": gltf.add_accessor([[2, -2, 0.5]] * 4)}]
    gltf["meshes"][0]["weights"] = [0.5]
    assert_array_equal(load_gltf().parts[0].mesh.colors, [[1, 0, 0.75, 1]] * 4)


def test_negative_ymag_gives_a_positive_view_height(gltf, load_gltf):
    gltf["cameras"] = [{"type": "orthographic", "orthographic": {"xmag": 1, "ymag": -1.5, "znear": 1, "zfar": 5}}]
    gltf["nodes"][0]["camera"] = 0
    assert load_gltf().cameras[0]["orthographic"] == 3


@pytest.mark.parametrize("mode", [1, 4])
def test_unlit_material_ignores_emission(tmp_path, gltf, mode):
    material = {"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0, 0, 1]}, "emissiveFactor": [0, 1, 0]}
    gltf.set_material(material | {"extensions": {"KHR_materials_unlit": {}}}).primitive["mode"] = mode
    scene = {"objects": [{"mesh": write_file(tmp_path / "m.glb", gltf.encode_glb())}]}
    color = ndotl.render({"scene": scene, "output": {"size": 16, "samples": 1, "channels": ["color"]}}).color
    assert_allclose(color[..., :3].max(axis=(0, 1)), [0.5, 0, 0])
