"""The thread that prepares textures while the command starts."""

import sys
import threading

import numpy as np
import pytest

import ndotl
from ndotl.assets import texture as texture_module
from ndotl.tools.cli.prefetch import prefetch_textures


@pytest.mark.parametrize(("channel", "expected_threads"), [("image", ["ndotl-prefetch"]), ("depth", [])])
def test_only_colour_frames_prefetch_and_no_chain_is_built_twice(monkeypatch, channel, expected_threads):
    threads, build_mip_chain = [], texture_module.build_mip_chain

    def record_thread(*arguments):
        threads.append(threading.current_thread().name)
        return build_mip_chain(*arguments)

    material = ndotl.Material(texture=ndotl.Map(ndotl.Texture.from_pixels(np.ones((4, 4, 3)))))
    triangle = ndotl.meshes.make_mesh(np.eye(3), [[0, 1, 2]], uvs=np.eye(3, 2))
    model = ndotl.Model((ndotl.meshes.make_part(triangle, material),))
    document = {"scene": {"objects": [{"mesh": model}]}, "output": {"size": [8, 8], "channels": [channel]}}
    renderer, interval = ndotl.Renderer(document, engine="numpy"), sys.getswitchinterval()
    monkeypatch.setattr(texture_module, "build_mip_chain", record_thread)
    prefetch_textures(renderer.build_scene())
    for thread in threading.enumerate():
        if thread.name == "ndotl-prefetch":
            thread.join()
    renderer.render()
    assert threads == expected_threads
    assert sys.getswitchinterval() == pytest.approx(interval, abs=2e-6)
