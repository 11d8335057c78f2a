"""A Unity shader in a real browser. The colour space is gamma, so that a byte is 255 times its closed form."""

import pytest

from benchmarks.browser import CHROMIUM_PATH, launch_chromium, open_page, start_preview_server

pytestmark = pytest.mark.skipif(CHROMIUM_PATH is None, reason="needs chromium on PATH")
pytest.importorskip("uvicorn", reason="needs the preview extra")
expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

SHADER = """Shader "Test/Controls" {
    Properties {
        _Color ("Tint", Color) = (1, 0.4, 0, 1)
        _Gain ("Gain", Range(0, 2)) = 1
        [Toggle] _Swap ("Swap", Float) = 0
        [Enum(Low, 0, High, 1)] _Level ("Level", Float) = 0
        _Offset ("Offset", Vector) = (0, 0, 0, 0)
    }
    SubShader { Pass {
        CGPROGRAM
        #pragma vertex vert
        #pragma fragment frag
        #include "shade.cginc"
        float4 vert(float4 position : POSITION) : SV_POSITION { return float4(position.xy, 0.5, 1); }
        ENDCG
    } }
}
"""
INCLUDE = """float4 _Color, _Offset;
float _Gain, _Swap, _Level;
float4 frag() : SV_Target { return float4((_Swap > 0 ? _Color.gr : _Color.rg) * _Gain, _Level * 0.2 + _Offset.w, 1); }
"""
SETTINGS = "--set", "output={size: 32, samples: 1, color_space: gamma}", "--set", "scene.lights=[]"
CENTER_PIXEL = "String(document.getElementById('canvas').getContext('2d').getImageData(16, 16, 1, 1).data)"


def test_properties_become_controls_and_saving_reloads(tmp_path):
    (tmp_path / "a.shader").write_text(SHADER)
    (tmp_path / "shade.cginc").write_text(INCLUDE)
    arguments = "a.shader", *SETTINGS, "--engine", "numpy"
    with start_preview_server(*arguments, folder=tmp_path) as url, launch_chromium() as browser:
        page = open_page(browser, url, (1100, 700))

        def find_input(name, selector):
            return page.locator(f'[data-key="pipeline.properties.{name}"] {selector}')

        def wait_for_color(*rgb):
            for _ in range(600):
                if (pixel := page.evaluate(CENTER_PIXEL)) == ",".join(map(str, (*rgb, 255))):
                    return
                page.wait_for_timeout(50)
            pytest.fail(f"the page shows {pixel}, not {rgb}: {page.text_content('#error')}")

        wait_for_color(255, 102, 0)
        find_input("_Color", "input").fill("#c86400")
        find_input("_Gain", "[type=range]").fill("250")
        find_input("_Swap", "input").check()
        find_input("_Level", "select").select_option("High")
        find_input("_Offset", "[type=range]").last.fill("700")
        wait_for_color(50, 100, 153)

        (tmp_path / "shade.cginc").write_text(INCLUDE.replace("* _Gain", "* _Gian"))
        expect(page.locator("#error")).to_contain_text("shade.cginc:3:", timeout=30_000)
        (tmp_path / "shade.cginc").write_text(INCLUDE.replace("* _Gain", "* _Gain * 2"))
        wait_for_color(100, 200, 153)
        expect(page.locator("#error")).to_be_hidden()
