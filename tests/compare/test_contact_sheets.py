from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFont

from ndotl.stages.registry import Registry
from ndotl.tools.compare.fonts import select_font
from ndotl.tools.compare.variation import Variation

COLOR = "scene.objects.0.material.color"


def find_color_bounds(color, name="sheet.png"):
    """Return the left, top, width and height of the pixels with `color`."""
    rows, columns = np.nonzero((np.array(Image.open(name))[..., :3] == color).all(axis=-1))
    return columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1


def test_values_are_split_outside_brackets_and_quotes():
    variation = Variation.parse("a.b=[1, 0, 0], #00ff00,{use: toon, bands: 2},'x,y',Bob's,null", Registry())
    assert variation.values == ([1, 0, 0], "#00ff00", {"use": "toon", "bands": 2}, "x,y", "Bob's", None)
    assert sorted(Variation.parse("pipeline.cone=*", Registry()).values) == ["hard", "linear", "smooth"]


def test_two_keys_give_labelled_table(run_command):
    run_command(
        f"compare wall.yaml --engine numpy --vary {COLOR}=red,lime --vary pipeline.tonemap.exposure=0,-1 -o sheet.png"
    )
    red, dim_red, lime, dim_lime = map(
        find_color_bounds, [(255, 0, 0), (188, 0, 0), (0, 255, 0), (0, 188, 0)]
    )  # sRGB of ½
    assert {box[2:] for box in (red, dim_red, lime, dim_lime)} == {(100, 20)}
    assert red[1] == dim_red[1] < lime[1] == dim_lime[1] and red[0] == lime[0] < dim_red[0] == dim_lime[0]
    sheet = np.array(Image.open("sheet.png"))
    labels = [sheet[top + 20 : top + 58, left : left + 100] for left, top, *_ in (red, dim_red, lime, dim_lime)]
    assert len({label.tobytes() for label in labels}) == 4


def test_sources_keep_their_own_sizes(run_command):
    Path("blå 青.yaml").write_text("extends: wall.yaml\nscene: {objects: [], background: blue}\noutput: {size: 30}")
    run_command("compare wall.yaml --engine numpy -o sheet.png", "blå 青.yaml")
    assert (find_color_bounds((255, 0, 0))[2:], find_color_bounds((0, 0, 255))[2:]) == ((100, 20), (30, 30))


def test_pipeline_key_can_be_varied(run_command):
    Path("normals.yaml").write_text("pipeline: {lighting: normals}")
    run_command("compare wall.yaml --engine numpy --vary pipeline=wall.yaml,normals.yaml -o sheet.png")
    assert find_color_bounds((255, 0, 0))[0] < find_color_bounds((188, 188, 255))[0]


def test_cells_share_one_framing(run_command):
    ball = "{{mesh: sphere, scale: {}, material: {{color: {}}}}}".format
    vary = f"scene.objects.0={ball(1, 'red')},{ball(0.5, 'blue')}"
    run_command(
        "compare wall.yaml --engine numpy --set scene.camera.position=null --size 100 -o sheet.png --vary", vary
    )
    assert find_color_bounds((0, 0, 255))[2] / find_color_bounds((255, 0, 0))[2] == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("", "nothing to compare"),
        ("--vary pipeline.lighting", "KEY=A,B,C"),
        ("--vary pipeline.lighting=phong,lambret", "did you mean 'lambert'"),
        ("--vary scene.background=*", "every stage"),
        ("wall.yaml --vary output.samples=1,4 --vary scene.background=red,blue", "rows and columns"),
        ("--vary output.samples=1 --vary output.samples=4", "varied twice"),
        ("--vary output.samples=1,4 --size 9000x10", "past the limit"),
    ],
)
def test_bad_input_writes_nothing(run_command, arguments, cause):
    assert cause in run_command(f"compare wall.yaml -o sheet.png {arguments}", status=2).err
    assert not Path("sheet.png").exists()


def test_texture_is_not_overwritten(run_command):
    Image.new("RGB", (2, 2)).save("map.png")
    line = "compare wall.yaml --vary scene.objects.0.material.texture=null,map.png -o map.png"
    assert "one of the inputs" in run_command(line, status=2).err
    assert Image.open("map.png").size == (2, 2)


def test_labels_escape_only_missing_glyphs():
    try:
        ImageFont.truetype("DejaVuSans.ttf")
    except OSError:
        pytest.skip("needs DejaVu Sans")
    assert select_font("bla\u030a Ωя\\n", 12)[0] == "blå Ωя\\n"
    assert select_font("é\U00013000\udc80", 12)[0] == "é\\U00013000\\udc80"


SUBMISSION = """
import ndotl
class Answer(ndotl.Lighting):
    def direct(self, surface, light): return 0
    def indirect(self, surface, environment): return {}
@ndotl.hookimpl
def ndotl_stages(): return dict(answer=Answer)
"""


@pytest.mark.parametrize("files", ["a.py,b.py", "*.py"])
def test_varied_plugins_may_share_a_stage_name(run_command, files):
    Path("a.py").write_text(SUBMISSION.format([0, 1, 0]))
    Path("b.py").write_text(SUBMISSION.format([0, 0, 1]))
    command = "compare wall.yaml --engine numpy --set pipeline.lighting=answer -o sheet.png"
    run_command(f"{command} --vary plugin={files}")
    assert find_color_bounds((0, 255, 0))[0] < find_color_bounds((0, 0, 255))[0]
    conflict = run_command(f"{command} --plugin a.py --plugin b.py --vary {COLOR}=red,blue", status=2)
    assert "--vary plugin=" in conflict.err


@pytest.mark.parametrize("source", ["def (", SUBMISSION.format("[1 / 0]")], ids=["import", "render"])
def test_broken_submission_fails_only_its_cell(run_command, source):
    Path("a.py").write_text(source)
    Path("b.py").write_text(SUBMISSION.format([0, 0, 1]))
    command = "compare wall.yaml --engine numpy --set pipeline.lighting=answer -o sheet.png --vary plugin=*.py"
    assert "error: plugin = a.py: " in run_command(command, status=1).err
    assert find_color_bounds((0, 0, 255))[0] > Image.open("sheet.png").width / 2
