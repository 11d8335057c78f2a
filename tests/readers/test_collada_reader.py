"""Collada, plain and zipped."""

import numpy as np
import pytest

import ndotl
from ndotl import limits
from readers.model_builders import (
    COLLADA_INPUT,
    COLLADA_INSTANCE,
    COLLADA_QUAD,
    QUAD,
    RED_TOP_LEFT,
    compute_area_vectors,
    encode_collada,
    encode_collada_source,
    encode_png,
    encode_zip,
    get_triangle_vertices,
    load_model_file,
    write_file,
)

TEXTURE = '<diffuse><texture texture="sampler" texcoord="UV"/></diffuse>'
SAMPLER_1_4 = """<newparam sid="surface"><surface type="2D"><init_from>image</init_from></surface></newparam>
    <newparam sid="sampler"><sampler2D><source>surface</source><wrap_s>MIRROR</wrap_s></sampler2D></newparam>"""
SAMPLER_1_5 = """<newparam sid="sampler"><sampler2D><instance_image url="#image"/><wrap_s>MIRROR</wrap_s></sampler2D>
    </newparam>"""


@pytest.fixture
def load_collada(tmp_path):
    return lambda **elements: load_model_file(tmp_path / "a.dae", encode_collada(**elements))


def encode_image(location):
    return f'<library_images><image id="image"><init_from>{location}</init_from></image></library_images>'


@pytest.mark.parametrize(
    ("tag", "body", "area"),
    [
        ("triangles", "<p>0 1 2 0 2 3</p>", 4),
        ("tristrips", "<p>0 1 3 2</p>", 4),
        ("trifans", "<p>0 1 2 3</p>", 4),
        ("polygons", "<p>0 1 2 3</p><p/>", 4),
        ("polygons", "<ph><p>0 1 2 3</p><h>7 6 5 4</h></ph>", 3),
        ("polygons", "<p>7 6 5</p><ph><p>3 2 1 0</p><h>4 5 6 7</h></ph>", -3.5),
    ],
)
def test_primitive_has_expected_signed_area(load_collada, tag, body, area):
    primitives = f'<triangles count="0">{COLLADA_INPUT}</triangles><{tag}>{COLLADA_INPUT}{body}</{tag}>'
    areas = compute_area_vectors(load_collada(primitives=primitives, positions=[*QUAD, *QUAD / 2]))[:, 2]
    assert (areas.sum(), np.abs(areas).sum()) == (area, abs(area))


@pytest.mark.parametrize(("tag", "indices"), [("lines", "0 1 1 2"), ("linestrips", "0 1 2")])
def test_lines(load_collada, tag, indices):
    [part] = load_collada(primitives=f"<{tag}>{COLLADA_INPUT}<p>{indices}</p></{tag}>").parts
    assert np.array_equal(part.mesh.positions[part.mesh.lines], QUAD[[[0, 1], [1, 2]]])


def test_accessor_skips_offset_stride_and_unnamed_parameters(tmp_path):
    rows = np.insert(QUAD, [1, 3], 7, axis=1)
    text = encode_collada(positions=[9, *rows.ravel(), 9])
    text = text.replace("<accessor>", '<accessor count="4" offset="1" stride="5">', 1)
    model = load_model_file(tmp_path / "a.dae", text.replace('<param name="Y"', '<param/><param name="Y"'))
    assert np.array_equal(get_triangle_vertices(model), QUAD[[[0, 1, 2], [0, 2, 3]]])


def test_nodes_compose_and_share_meshes(load_collada):
    model = load_collada(
        libraries=f'<library_nodes><node id="a"><scale>2 1 1</scale>{COLLADA_INSTANCE}</node></library_nodes>',
        node="""<translate>0 0 5000000,25</translate><instance_node url="#a"/>
            <node><rotate>0 0 2 90</rotate><instance_node url="#a"/></node>
            <node><lookat>3 0 0 0 0 0 0 1 0</lookat><instance_node url="#a"/></node>""",
        asset='<unit meter="0,01"/><up_axis> Z_UP </up_axis>',
    )
    actual = np.array([part.matrix[:3] @ [1, 0, 0, 1] for part in model.parts]) - [0, 0, 5000000.25]
    assert np.allclose(actual, [[2, 0, 0], [0, 2, 0], [3, 0, -2]], atol=1e-6)
    assert len({part.mesh for part in model.parts}) == 1
    assert (model.up, model.unit) == ("z", 0.01)


@pytest.mark.parametrize(
    ("sampler", "location"),
    [
        (SAMPLER_1_4, "file:///C:/work/my%20maps/a.png"),
        (SAMPLER_1_5, "<ref>my maps/a.png</ref>"),
        (SAMPLER_1_5, f'<hex format="PNG">{encode_png().hex()}</hex>'),
    ],
    ids=["1.4", "1.5", "embedded"],
)
def test_texture_and_uvs(tmp_path, load_collada, sampler, location):
    write_file(tmp_path / "my maps/a.png", encode_png())
    [part] = load_collada(effect=TEXTURE, parameters=sampler, libraries=encode_image(location)).parts
    assert np.array_equal(part.material.texture.texture.pixels[..., :3], RED_TOP_LEFT)
    assert part.material.texture.texture.wrap == ("mirror", "repeat")
    assert np.array_equal(part.mesh.uvs, (part.mesh.positions[:, :2] + 1) / 2)


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        ({"parameters": SAMPLER_1_4, "libraries": encode_image("../a.png")}, "outside the model's directory"),
        ({"parameters": SAMPLER_1_4}, "Missing image"),
        ({}, "the sampler 'sampler' is not in the file"),
    ],
)
def test_unresolved_texture_gives_grey_and_notice(load_collada, elements, message):
    with pytest.warns(ndotl.Notice, match=message):
        [part] = load_collada(effect=TEXTURE, **elements).parts
    assert part.material.color == pytest.approx([0.6, 0.6, 0.6, 1])


@pytest.mark.parametrize(("tool", "expected"), [("SketchUp 2024", 0.21404), ("Blender 4.0", 0.5)])
def test_color_space_follows_exporter(load_collada, tool, expected):
    [part] = load_collada(
        primitives=COLLADA_QUAD.replace(' material="symbol"', ""),
        effect="<diffuse><color>1 0.5 0 1</color></diffuse>",
        asset=f"<contributor><authoring_tool>{tool}</authoring_tool></contributor>",
    ).parts
    assert part.material.color == pytest.approx([1, expected, 0, 1], abs=1e-5)


@pytest.mark.parametrize(
    ("mode", "color", "factor", "expected"),
    [
        ("A_ONE", "0 0 0 0.5", 0.5, 0.25),
        ("A_ZERO", "0 0 0 0.5", 0.5, 0.75),
        ("RGB_ZERO", "0.2 0.2 0.2 1", 1, 0.8),
        ("RGB_ZERO", "0 0 0 1", 1, 1),
        ("A_ONE", "1 1 1 1", 0, 1),
    ],
)
def test_opacity(load_collada, mode, color, factor, expected):
    [part] = load_collada(
        effect=f"""<transparent opaque="{mode}"><color>{color}</color></transparent>
        <transparency><float>{factor}</float></transparency>"""
    ).parts
    assert part.material.color[3] == pytest.approx(expected)
    assert part.material.alpha == ("opaque" if expected == 1 else "blend")


def test_skin_of_morph_is_posed_at_its_joints(load_collada):
    inverse_bind = np.eye(4)
    inverse_bind[2, 3] = -1
    joints = '<input semantic="JOINT" source="#names" offset="0"/>'
    controllers = f"""<library_controllers><controller id="morph"><morph source="#geometry"/></controller>
    <controller id="skin"><skin source="#morph"><bind_shape_matrix>2 0 0 0 0 2 0 0 0 0 2 0 0 0 0 1</bind_shape_matrix>
    <source id="names"><Name_array>a b</Name_array>
    <technique_common><accessor><param name="JOINT"/></accessor></technique_common></source>
    {encode_collada_source("binds", [np.eye(4), inverse_bind], ["TRANSFORM"])}
    {encode_collada_source("weights", [1, 0.5], ["WEIGHT"])}
    <joints>{joints}<input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
    <vertex_weights>{joints}<input semantic="WEIGHT" source="#weights" offset="1"/>
    <vcount>1 1 2 0</vcount><v>0 0 1 0 0 1 1 1</v></vertex_weights></skin></controller></library_controllers>"""
    model = load_collada(
        libraries=controllers,
        node="""<node id="hips" sid="a"><node sid="b"><translate>0 0 5</translate></node></node>
        <node><instance_controller url="#skin"><skeleton>#hips</skeleton></instance_controller></node>""",
    )
    actual = set(map(tuple, get_triangle_vertices(model).reshape(-1, 3).tolist()))
    assert actual == {(-2, -2, 0), (2, -2, 4), (2, 2, 2), (-2, 2, 0)}


def test_camera(load_collada):
    [camera] = load_collada(
        libraries="""<library_cameras><camera id="c"><optics><technique_common><perspective><xfov>90</xfov>
        <aspect_ratio>1.7320508</aspect_ratio><znear>1</znear><zfar>9</zfar></perspective></technique_common></optics>
        </camera></library_cameras>""",
        node=f'{COLLADA_INSTANCE}<instance_camera url="#c"/>',
    ).cameras
    assert (camera["fov"], camera["near"], camera["far"]) == pytest.approx((60, 1, 9))


def test_zae_manifest_selects_document(tmp_path):
    files = {
        "manifest.xml": "<dae_root>./x/my%20model.dae#scene</dae_root>",
        "x/my model.dae": encode_collada(),
        "larger.dae": encode_collada(node=COLLADA_INSTANCE * 2),
    }
    assert len(load_model_file(tmp_path / "a.zae", encode_zip(files)).parts) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE COLLADA [<!ENTITY a "1">]>' + encode_collada(asset="&a;"), "declares the XML entity 'a'"),
        (encode_collada()[:-20], "is not well-formed XML"),
        ("<html/>", "expected the root element COLLADA"),
        (encode_collada(node='<instance_node url="#root"/>'), "its nodes form a cycle"),
        (encode_collada(node="<node/>" * 9), "more nodes than the limit of 8"),
        (encode_collada(positions=QUAD[:3]), "geometry 'geometry'"),
        (encode_collada().replace("<vcount>4", "<vcount>5"), "vertex counts of a polylist"),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_bad_document_is_refused(tmp_path, monkeypatch, text, message, encoding):
    monkeypatch.setattr(limits, "MODEL_PARTS", 8)
    with pytest.raises(ndotl.Error, match=rf"a\.dae: .*{message}"):
        load_model_file(tmp_path / "a.dae", text.encode(encoding))
