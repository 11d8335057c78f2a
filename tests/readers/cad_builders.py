"""Encodes small 3MF, STEP and FBX files."""

import numpy as np

from readers.model_builders import QUAD, QUAD_UVS, encode_zip

_SCHEMAS = "http://schemas.microsoft.com/3dmanufacturing"


def encode_3mf_model(resources, build='<item objectid="1"/>', unit="millimeter"):
    return f"""<?xml version="1.0" encoding="UTF-8"?><model unit="{unit}" xmlns="{_SCHEMAS}/core/2015/02"
    xmlns:m="{_SCHEMAS}/material/2015/02" xmlns:p="{_SCHEMAS}/production/2015/06">
    <resources>{resources}</resources>{f"<build>{build}</build>" if build else ""}</model>"""


def encode_3mf_object(key=1, attributes="", properties=(), positions=QUAD, triangles=((0, 1, 2), (0, 2, 3))):
    """`attributes` is the object's XML, and `properties` that of each triangle."""
    vertices = "".join(f'<vertex x="{x:g}" y="{y:g}" z="{z:g}"/>' for x, y, z in np.asarray(positions).tolist())
    rows = zip(np.asarray(triangles).tolist(), properties or [""] * len(triangles), strict=True)
    faces = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}" {extra}/>' for (a, b, c), extra in rows)
    mesh = f"<mesh><vertices>{vertices}</vertices><triangles>{faces}</triangles></mesh>"
    return f'<object id="{key}" {attributes}>{mesh}</object>'


def encode_3mf(model, files=None):
    """A package with neither content types nor relationships."""
    return encode_zip({"3D/3dmodel.model": model, **(files or {})})


def encode_step(radii=(1.0,), unit=".MILLI."):
    """Cylindrical surfaces around the z axis, from z = 0 to their radius. `unit` is an SI prefix of the metre."""
    entities = []

    def add(text):
        entities.append(f"#{len(entities) + 1}={text};")
        return f"#{len(entities)}"

    z_axis, x_axis = add("DIRECTION('',(0.,0.,1.))"), add("DIRECTION('',(1.,0.,0.))")

    def add_cylinder(radius):
        bounds, placements = [], []
        for z, sense in (0.0, ".T."), (radius, ".F."):
            center = add(f"CARTESIAN_POINT('',(0.,0.,{z:f}))")
            placements.append(add(f"AXIS2_PLACEMENT_3D('',{center},{z_axis},{x_axis})"))
            vertex = add(f"VERTEX_POINT('',{add(f"CARTESIAN_POINT('',({radius:f},0.,{z:f}))")})")
            edge = add(f"EDGE_CURVE('',{vertex},{vertex},{add(f"CIRCLE('',{placements[-1]},{radius:f})")},.T.)")
            loop = add(f"EDGE_LOOP('',({add(f"ORIENTED_EDGE('',*,*,{edge},{sense})")}))")
            bounds.append(add(f"FACE_BOUND('',{loop},.T.)"))
        surface = add(f"CYLINDRICAL_SURFACE('',{placements[0]},{radius:f})")
        face = add(f"ADVANCED_FACE('',({','.join(bounds)}),{surface},.T.)")
        return add(f"OPEN_SHELL('',({face}))")

    model = add(f"SHELL_BASED_SURFACE_MODEL('',({','.join(map(add_cylinder, radii))}))")
    length = add(f"(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT({unit},.METRE.))")
    angle = add("(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.))")
    context = add(
        f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT(({length},{angle}))"
        "REPRESENTATION_CONTEXT('',''))"
    )
    shape = add(f"MANIFOLD_SURFACE_SHAPE_REPRESENTATION('',({model}),{context})")
    application = add("APPLICATION_CONTEXT('')")
    product = add(f"PRODUCT('part','part','',({add(f"PRODUCT_CONTEXT('',{application},'')")}))")
    formation = add(f"PRODUCT_DEFINITION_FORMATION('','',{product})")
    stage = add(f"PRODUCT_DEFINITION_CONTEXT('part definition',{application},'design')")
    definition = add(f"PRODUCT_DEFINITION('','',{formation},{stage})")
    add(f"SHAPE_DEFINITION_REPRESENTATION({add(f"PRODUCT_DEFINITION_SHAPE('','',{definition})")},{shape})")
    header = "FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));"
    return f"ISO-10303-21;\nHEADER;{header}ENDSEC;\nDATA;\n{'\n'.join(entities)}\nENDSEC;\nEND-ISO-10303-21;\n"


def encode_fbx_array(name, values):
    values = np.ravel(values).tolist()
    return f"{name}: *{len(values)} {{\na: {','.join(map(str, values))}\n}}\n"


def encode_fbx_properties(properties):
    def encode_property(name, value):
        kind = "int" if isinstance(value, int) else "Vector3D" if np.ndim(value) else "double"
        return f'P: "{name}", "{kind}", "", "",{",".join(map(str, np.ravel(value).tolist()))}\n'

    return f"Properties70: {{\n{''.join(encode_property(*item) for item in properties.items())}}}\n"


class Fbx:
    """An ASCII document. The node `node` shows the mesh `geometry`, a quad by default."""

    def __init__(self, node_properties=None, positions=QUAD, polygons=((0, 1, 2, 3),), uvs=QUAD_UVS, normals=None):
        self.objects, self.connections, self.settings, self.creator = [], [], {}, "test"
        indices = np.array(polygons)
        indices[:, -1] = ~indices[:, -1]
        body = encode_fbx_array("Vertices", positions) + encode_fbx_array("PolygonVertexIndex", indices)
        layers = ""
        for kind, name, rows in ("UV", "UV", uvs), ("Normal", "Normals", normals), ("Material", "Materials", [0]):
            if rows is not None:
                mapping = ("AllSame", "IndexToDirect") if kind == "Material" else ("ByVertice", "Direct")
                body += f"""LayerElement{kind}: 0 {{\nMappingInformationType: "{mapping[0]}"
                    ReferenceInformationType: "{mapping[1]}"\n{encode_fbx_array(name, rows)}}}\n"""
                layers += f'LayerElement: {{\nType: "LayerElement{kind}"\nTypedIndex: 0\n}}\n'
        self.node = self.add_object("Model", "Mesh", 0, node_properties, name="quad")
        self.geometry = self.add_object("Geometry", "Mesh", self.node, body=f"{body}Layer: 0 {{\n{layers}}}\n")

    def add_object(self, kind, subtype="", parent=None, properties=None, body="", name=None, link=None):
        key = len(self.objects) + 1
        body = f"Version: 100\n{encode_fbx_properties(properties or {})}{body}\n"
        self.objects.append(f'{kind}: {key}, "{kind}::{name or f"object{key}"}", "{subtype}" {{\n{body}}}\n')
        if parent is not None:
            self.connect(key, parent, link)
        return key

    def connect(self, child, parent, link=None):
        self.connections.append(f'C: "OP",{child},{parent}, "{link}"\n' if link else f'C: "OO",{child},{parent}\n')

    def add_material(self, properties):
        return self.add_object("Material", "", self.node, properties, 'ShadingModel: "phong"')

    def add_clip(self, target, link, channel, values):
        """One second of linear animation from the first of `values` to the second."""
        layer = self.add_object("AnimationLayer", "", self.add_object("AnimationStack", name="Move"))
        curve_node = self.add_object("AnimationCurveNode", "", layer)
        self.connect(curve_node, target, link)
        body = encode_fbx_array("KeyTime", [0, 46186158000]) + encode_fbx_array("KeyValueFloat", values)
        self.add_object("AnimationCurve", "", curve_node, body=body, link=channel)

    def encode(self, version=7400):
        return f"""FBXHeaderExtension: {{\nFBXVersion: {version}\nCreator: "{self.creator}"\n}}
GlobalSettings: {{\n{encode_fbx_properties(self.settings)}}}
Objects: {{\n{"".join(self.objects)}}}\nConnections: {{\n{"".join(self.connections)}}}\n"""
