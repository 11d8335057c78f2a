"""Prepares a scene's textures on another core, while the main thread imports the backend and traces kernels."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from threading import Thread

from ndotl.assets.material import Map
from ndotl.assets.model_textures import specialize_material
from ndotl.assets.texture import Texture
from ndotl.scene.scene import Scene
from ndotl.stages.channels import COLOR_CHANNELS

# Seconds. The thread waits this long for the GIL after each NumPy call, which at the default of 5 ms would stall it.
_SWITCH_INTERVAL = 1e-4


def prefetch_textures(scene: Scene) -> None:
    """Returns at once. The caller must not fork afterwards, since the thread holds the textures' locks."""
    if not any(channel in COLOR_CHANNELS for channel in scene.output.channels):
        return
    materials = [
        specialize_material(instance.material)
        for instance in dict.fromkeys(scene.instances.material_instances)
        if all(each.has_standard_surface for each in instance.passes)
    ]
    textures = [value.texture for each in materials for value in vars(each).values() if isinstance(value, Map)]
    if textures:
        Thread(target=_build_mip_chains, args=(textures,), name="ndotl-prefetch", daemon=True).start()


def _build_mip_chains(textures: Sequence[Texture]) -> None:
    previous_interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    with suppress(Exception):  # the frame repeats a failed call, and reports its error
        for texture in textures:
            texture.to_kernel_input()
    sys.setswitchinterval(previous_interval)
