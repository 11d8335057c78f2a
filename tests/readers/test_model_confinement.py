import unicodedata
from pathlib import Path

import pytest

import ndotl
from ndotl.assets.loading import load_model
from ndotl_plugins.readers import READERS
from readers.model_builders import QUAD_OBJ, Gltf, encode_png, load_model_file, write_file


@pytest.fixture
def model_directory(tmp_path):
    write_file(tmp_path / "models-private" / "secret.png", encode_png())
    directory = tmp_path / "models"
    directory.mkdir()
    (directory / "link.png").symlink_to(tmp_path / "models-private" / "secret.png")
    (directory / "linked").symlink_to(tmp_path / "models-private")
    return directory


def write_textured_model(directory, name, extension):
    if extension == "gltf":
        material = {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}
        return write_file(directory / "m.gltf", Gltf().set_material(material, {"uri": name}).encode_json())
    write_file(directory / "m.mtl", f"newmtl a\nmap_Kd {name}")
    return write_file(directory / "m.obj", "mtllib m.mtl\nusemtl a\n" + QUAD_OBJ)


@pytest.mark.parametrize("extension", ["obj", "gltf"])
@pytest.mark.parametrize(
    "name",
    [
        "../models-private/secret.png",
        "..\\models-private\\secret.png",
        "link.png",
        "linked/secret.png",
        "{}",
        "file://{}",
    ],
)
def test_outside_files_are_read_only_when_allowed(model_directory, name, extension):
    outside = model_directory.parent / "models-private"
    path = write_textured_model(model_directory, name.format(outside / "secret.png"), extension)
    with pytest.warns(ndotl.Notice, match="outside the model's directory.*--allow"):
        assert load_model_file(path).parts[0].material.texture is None
    assert load_model_file(path, allow=[outside]).parts[0].material.texture is not None


def test_case_insensitive_lookup_does_not_escape_through_symlink(model_directory):
    with pytest.warns(ndotl.Notice):
        assert (
            load_model_file(write_textured_model(model_directory, "LINKED/secret.png", "obj")).parts[0].material.texture
            is None
        )


@pytest.mark.parametrize(
    ("uri", "message"), [("%2E%2E/data.bin", "outside"), ("https://example.invalid/a.bin", "a URL")]
)
def test_outside_buffer_is_rejected(model_directory, uri, message):
    gltf = Gltf()
    write_file(model_directory.parent / "data.bin", gltf.data)
    gltf["buffers"] = [{"uri": uri, "byteLength": len(gltf.data)}]
    with pytest.raises(ndotl.Error, match=message):
        load_model_file(model_directory / "m.gltf", gltf.encode_json())


@pytest.mark.parametrize("name", ["C:\\Users\\Zoë\\maps\\café.png", "/home/zoe/maps/café.png", ".\\MAPS\\CAFÉ.PNG"])
def test_foreign_absolute_paths_resolve_relative_to_model(model_directory, name):
    image = write_file(model_directory / "maps" / unicodedata.normalize("NFD", "café.png"), encode_png())
    _, files = load_model(write_textured_model(model_directory, name, "obj"), READERS)
    assert [file.read_bytes() for file in files[1:]] == [(model_directory / "m.mtl").read_bytes(), image.read_bytes()]


def test_missing_file_is_listed_as_dependency(model_directory):
    with pytest.warns(ndotl.Notice):
        assert (
            model_directory.resolve() / "later.png"
            in load_model(write_textured_model(model_directory, "later.png", "obj"), READERS)[1]
        )


@pytest.mark.parametrize("path_type", [str, Path])
def test_single_allowed_directory_allows_no_other(model_directory, path_type):
    """Iterated by character, a string would allow "/"."""
    model = write_textured_model(model_directory, "../models-private/secret.png", "obj")
    renderer = ndotl.Renderer(model, allow=path_type(model_directory.parent / "models-private"), engine="numpy")
    renderer.build_scene()
    assert "secret.png" in {Path(file).name for file in renderer.builder.files}
    with pytest.warns(ndotl.Notice, match="secret.png"):
        ndotl.Renderer(model, allow=path_type(model_directory.parent / "elsewhere"), engine="numpy").build_scene()
    with pytest.warns(ndotl.Notice, match="secret.png"):
        list(
            ndotl.render_many(
                [{"source": model, "set": {"output.size": 8}}],
                allow=path_type(model_directory.parent / "elsewhere"),
                workers=1,
                engine="numpy",
            )
        )
