from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

import ndotl

# One grey level per face. The camera sees the quad's normal, +Z, which is face 4.
FACES = [np.full((4, 4, 3), level, np.uint8) for level in (10, 40, 70, 100, 128, 200)]
PLUGIN = """
from dataclasses import dataclass
import ndotl

@dataclass(frozen=True)
class Lookup(ndotl.Lighting):
    room: ndotl.CubeMap

    def indirect(self, surface, environment):
        return self.room.sample_level(surface.normal, 0)[..., :3]

@ndotl.hookimpl
def ndotl_stages():
    return {"lookup": Lookup}
"""
FACE_FILES = [f"{index}.png" for index in range(6)]
SCENE = {"objects": [{"mesh": "quad"}], "camera": {"position": [0, 0, 1]}}


@pytest.fixture
def open_renderer(tmp_path, monkeypatch):
    (directory := tmp_path / "project").mkdir()
    monkeypatch.chdir(directory)
    (directory / "lookup.py").write_text(PLUGIN)
    for name, pixels in [*zip(FACE_FILES, FACES, strict=True), ("strip.png", np.hstack(FACES))]:
        Image.fromarray(pixels).save(name)

    def open_renderer(room=None, source=None, engine="numpy"):
        pipeline, output = {"lighting": {"use": "lookup", "room": room}}, {"size": 9, "channels": ["color"]}
        source = source or {"pipeline": pipeline, "scene": SCENE, "output": output}
        return ndotl.Renderer(source, plugins=["lookup.py"], engine=engine)

    return open_renderer


@pytest.mark.parametrize(
    "room",
    [FACE_FILES, "strip.png", FACES, np.stack(FACES), np.vstack(FACES).tolist(), ndotl.CubeMap.from_faces(FACES)],
    ids=["files", "strip file", "arrays", "4D array", "nested lists", "instance"],
)
@pytest.mark.parametrize(("color_space", "expected"), [("linear", 0.21586), ("gamma", 128 / 255)])
def test_cube_map_parameter_forms(open_renderer, room, color_space, expected):
    color = open_renderer(room).render({"output.color_space": color_space}).color
    np.testing.assert_allclose(color[4, 4, :3], expected, atol=1e-4)


def test_face_override_on_compiled_engine(open_renderer):
    renderer = open_renderer(FACE_FILES, engine="compiled")
    assert renderer.render().color[4, 4, 0] == pytest.approx(0.21586, abs=1e-4)
    assert {path.name for path in renderer.builder.files} == set(FACE_FILES)
    color = renderer.render({"pipeline.lighting.room.4": "5.png"}).color
    assert color[4, 4, 0] == pytest.approx(((200 / 255 + 0.055) / 1.055) ** 2.4, abs=1e-4)


@pytest.mark.parametrize(
    ("room", "message"),
    [
        (FACE_FILES[:5], r"lighting\.room: expected 6 faces"),
        ([*FACE_FILES[:5], "absent.png"], r"lighting\.room\.5: no such file"),
        ([*FACE_FILES[:5], "strip.png"], "face -Z: expected a square face"),
        ("0.png", r"0\.png: expected a cube map"),
    ],
)
def test_invalid_cube_map_is_rejected(open_renderer, room, message):
    with pytest.raises(ndotl.Error, match=message):
        open_renderer(room).render()


@pytest.mark.parametrize("room", ["../outside.png", [*FACE_FILES[:5], "../outside.png"]])
def test_cube_map_files_are_confined(open_renderer, tmp_path, room):
    Image.fromarray(FACES[0]).save(tmp_path / "outside.png")
    (tmp_path / "project/a.yaml").write_text(f"pipeline: {{lighting: {{use: lookup, room: {room}}}}}")
    with pytest.raises(ndotl.Error, match="is outside the pipeline file's directory"):
        open_renderer(source="a.yaml")


def test_textures_in_a_tuple_are_not_decoded_in_gamma_space():
    @dataclass(frozen=True)
    class Layers(ndotl.Lighting):
        layers: tuple[ndotl.Texture, ...] = (ndotl.Texture.from_pixels(FACES[4]),)

        def indirect(self, surface, environment):
            return surface.sample(self.layers[0])[..., :3]

    output = {"size": 9, "channels": ["color"], "color_space": "gamma"}
    frame = ndotl.render({"pipeline": {"lighting": Layers()}, "scene": SCENE, "output": output}, engine="numpy")
    np.testing.assert_allclose(frame.color[4, 4, :3], 128 / 255, atol=1e-4)
