"""3MF: components, properties, and slicers' projects."""

import numpy as np
import pytest

import ndotl
from ndotl import limits
from readers.cad_builders import encode_3mf, encode_3mf_model, encode_3mf_object
from readers.model_builders import QUAD, RED_TOP_LEFT, encode_png, get_triangle_vertices, load_model_file

pytest.importorskip("lib3mf")

QUAD_TRIANGLES = QUAD[[[0, 1, 2], [0, 2, 3]]]
COLORS = '<m:colorgroup id="5"><m:color color="#FF0000"/><m:color color="#0000FF"/></m:colorgroup>'
BASE = '<basematerials id="4"><base name="a" displaycolor="#80FF00"/></basematerials>'


@pytest.fixture
def load(tmp_path):
    def load_package(resources, files=None, **options):
        return load_model_file(tmp_path / "a.3mf", encode_3mf(encode_3mf_model(resources, **options), files))

    return load_package


def test_component_and_item_transforms_compose(load):
    components = '<component objectid="1" transform="0 1 0 -1 0 0 0 0 1 5 0 0"/><component objectid="1"/>'
    resources = f'{encode_3mf_object()}<object id="2"><components>{components}</components></object>'
    model = load(resources, build='<item objectid="2" transform="2 0 0 0 1 0 0 0 1 0 0 3"/>', unit="inch")
    rotated = QUAD_TRIANGLES[..., [1, 0, 2]] * [-1, 1, 1] + [5, 0, 0]
    assert np.allclose(get_triangle_vertices(model), np.concatenate([rotated, QUAD_TRIANGLES]) * [2, 1, 1] + [0, 0, 3])
    assert (model.up, model.unit) == ("z", 0.0254)
    assert model.parts[0].mesh is model.parts[1].mesh


def test_base_material_is_decoded_from_srgb(load):
    [part] = load(BASE + encode_3mf_object(attributes='pid="4" pindex="0"')).parts
    assert np.allclose(part.material.color, [0.21586, 1, 0, 1], atol=1e-4)


def test_composite_material_mixes_its_constituents(load):
    resources = """<basematerials id="4"><base name="a" displaycolor="#FF0000"/><base name="b" displaycolor="#FFFFFF"/>
        </basematerials><m:compositematerials id="5" matid="4" matindices="0 1"><m:composite values="0.5 0.5"/>
        </m:compositematerials>"""
    [part] = load(resources + encode_3mf_object(attributes='pid="5" pindex="0"')).parts
    assert np.allclose(part.material.color, [1, 0.21404, 0.21404, 1], atol=1e-4)


def test_vertex_colors_override_the_object_material(load):
    mesh = encode_3mf_object(1, 'pid="4" pindex="0"', ['pid="5" p1="0" p2="1" p3="0"', ""])
    [part] = load(BASE + COLORS + mesh).parts
    expected = [[[255, 0, 0], [0, 0, 255], [255, 0, 0]], [[128, 255, 0]] * 3]
    assert np.allclose(part.mesh.colors[part.mesh.triangles][..., :3] * 255, expected) and part.mesh.srgb_colors


@pytest.mark.parametrize("group", [7, 8], ids=["texture", "layers"])
@pytest.mark.parametrize("attributes", ["", 'pid="4" pindex="0"'], ids=["no default", "default"])
def test_texture_covers_the_base_material_by_its_alpha(load, group, attributes):
    coordinates = '<m:tex2coord u="0" v="0"/><m:tex2coord u="1" v="0"/><m:tex2coord u="1" v="1"/>'
    layers = "".join(f'<m:multi pindices="0 {index}"/>' for index in range(3))
    resources = f"""{BASE}<m:texture2d id="6" path="/3D/a.png" contenttype="image/png" tilestyleu="mirror"/>
        <m:texture2dgroup id="7" texid="6">{coordinates}</m:texture2dgroup>
        <m:multiproperties id="8" pids="4 7">{layers}</m:multiproperties>
        {encode_3mf_object(1, attributes, [f'pid="{group}" p1="0" p2="1" p3="2"'], triangles=[[0, 1, 2]])}"""
    [part] = load(resources, {"3D/a.png": encode_png(np.dstack([RED_TOP_LEFT, [[255, 0], [255, 255]]]))}).parts
    texture = part.material.texture.texture
    assert part.mesh.uvs.tolist() == [[0, 0], [1, 0], [1, 1]] and texture.wrap == ("mirror", "repeat")
    assert texture.pixels[0, 0].tolist() == [255, 0, 0, 255]
    assert texture.pixels[0, 1].tolist() == [128, 255, 0, 255] or (group, attributes) == (7, "")


def test_bambu_project_has_filament_colors_and_no_modifiers(load):
    uuid = 'p:UUID="00010000-b206-40ff-9872-83e8017abed1"'  # repeated, which strict validation refuses
    components = "".join(f'<component p:path="/3D/Objects/a b.model" objectid="{key}" {uuid}/>' for key in (1, 2))
    objects = encode_3mf_object(1, uuid) + encode_3mf_object(2, f'type="other" {uuid}', positions=QUAD * 9)
    files = {
        "3D/Objects/a b.model": encode_3mf_model(objects, build=""),
        "Metadata/model_settings.config": """<config><object id="1"><metadata key="extruder" value="2"/>
            <part id="1" subtype="normal_part"/><part id="2" subtype="modifier_part"/></object></config>""",
        "Metadata/project_settings.config": '{"filament_colour": ["#FFFFFF", "#0000FF"]}',
    }
    model = load(f'<object id="1" thumbnail="/absent.png"><components>{components}</components></object>', files)
    assert np.array_equal(get_triangle_vertices(model), QUAD_TRIANGLES)
    assert np.allclose(model.parts[0].material.color, [0, 0, 1, 1])
    assert model.ignored == ("modifier, negative and support volumes",)


def test_prusa_project_has_no_modifier_triangles(load):
    config = """<config><object id="1"><volume firstid="0" lastid="0">
        <metadata key="volume_type" value="SupportBlocker"/></volume>
        <volume firstid="1" lastid="1"/></object></config>"""
    settings = '; extruder_colour = ""\n; filament_colour = #FF0000\n'
    model = load(
        encode_3mf_object(), {"Metadata/Slic3r_PE_model.config": config, "Metadata/Slic3r_PE.config": settings}
    )
    assert np.array_equal(get_triangle_vertices(model), QUAD_TRIANGLES[1:])
    assert np.allclose(model.parts[0].material.color, [1, 0, 0, 1])


def test_degenerate_triangle_keeps_the_ranges_of_volumes(load):
    config = """<config><object id="1"><volume firstid="0" lastid="1"/><volume firstid="2" lastid="2">
        <metadata key="modifier" value="1"/></volume></object></config>"""
    mesh = encode_3mf_object(triangles=[[0, 0, 1], [0, 1, 2], [0, 2, 3]])
    vertices = get_triangle_vertices(load(mesh, {"Metadata/Slic3r_PE_model.config": config}))
    assert np.array_equal(vertices[-1], QUAD_TRIANGLES[0])


@pytest.mark.parametrize("name", ["3D/3dmodel.model", "Metadata/model_settings.config"])
def test_entities_are_refused(load, name):
    with pytest.raises(ndotl.Error, match=r"document type|entity"):
        load(encode_3mf_object(), {name: '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'})


def test_limits_apply(load, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_PARTS", 2)
    with pytest.raises(ndotl.Error, match="more components than the limit of 2"):
        load(encode_3mf_object(), build='<item objectid="1"/>' * 3)
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 5000)
    with pytest.raises(ndotl.Error, match="the limit is 5,000"):
        load(encode_3mf_object(), {"padding": bytes(5000)})
