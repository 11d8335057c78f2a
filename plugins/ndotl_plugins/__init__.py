"""The built-in techniques and model readers. The stage `kind.name` is the one defined in the file `kind/name.py`."""

from collections.abc import Callable, Mapping
from pathlib import Path

import ndotl
lazy from ndotl_plugins.channels import CHANNELS
lazy from ndotl_plugins.exporters import EXPORTERS
lazy from ndotl_plugins.primitives import PRIMITIVES
lazy from ndotl_plugins.readers import READERS
lazy from ndotl_plugins.shaderlab import SHADER_LOADERS

_HERE = Path(__file__).parent

# A plugin may already use a name that a release adds, so any such name must be listed here, and the plugin's wins.
OVERRIDABLE_NAMES = (
    "lighting.matcap", "surface.triplanar", "vertex.billboard", "pipeline.billboard", "pipeline.bloom",
    "pipeline.color_grading", "pipeline.depth_of_field", "pipeline.dissolve", "pipeline.hologram", "pipeline.matcap",
    "pipeline.outline", "pipeline.portal", "pipeline.raymarch", "pipeline.triplanar", "pipeline.water",
    "raster.edges", "pipeline.edges", "pipeline.product_shot",
    "pipeline.anisotropy", "pipeline.clearcoat", "pipeline.iridescence", "pipeline.sheen",
    "shadow.exact", "shadow.soft", "pipeline.soft_shadows",
    "pipeline.ambient_shadows", "pipeline.skybox",
    "pipeline.glass",
    "reader..dae", "reader..off", "reader..vrm", "reader..zae", "reader..zip",
    "reader..3mf", "reader..fbx", "reader..step", "reader..stp",
)  # fmt: skip


@ndotl.hookimpl
def ndotl_stages() -> dict[str, ndotl.LazyStage]:
    kinds = {base.kind for base in ndotl.Stage.__subclasses__() if hasattr(base, "kind")}
    names = sorted(f"{kind}.{path.stem}" for kind in kinds for path in (_HERE / kind).glob("[a-z]*.py"))
    return {name: ndotl.LazyStage(f"{__name__}.{name}") for name in names}


@ndotl.hookimpl
def ndotl_channels() -> Mapping[str, type[ndotl.Channel]]:
    return CHANNELS


@ndotl.hookimpl
def ndotl_readers() -> Mapping[str, Callable[[Path, ndotl.Folder], ndotl.Model]]:

    return READERS


@ndotl.hookimpl
def ndotl_shader_loaders() -> Mapping[str, Callable[[Path, ndotl.Folder], ndotl.Shader]]:
    return SHADER_LOADERS


@ndotl.hookimpl
def ndotl_primitives() -> Mapping[str, ndotl.Primitive]:
    return PRIMITIVES


@ndotl.hookimpl
def ndotl_exporters() -> Mapping[str, Callable[[], object]]:
    return EXPORTERS


@ndotl.hookimpl
def ndotl_pipelines() -> dict[str, Path]:
    in_wheel, in_checkout = _HERE / "pipelines", _HERE.parents[1] / "pipelines"
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    return {path.stem: path for path in sorted(folder.rglob("*.yaml"))}
