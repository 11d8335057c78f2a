"""The validating model behind each class of `ndotl.config`."""

from typing import NamedTuple

from ndotl.document import models
from ndotl.document.ambient import AmbientConfig, SkyboxConfig, UniformConfig
from ndotl.document.config_model import ConfigModel
from ndotl.document.pass_state import StencilConfig
from ndotl.document.properties import ShaderConfig
from ndotl.document.studio import GroundConfig


class SectionSource(NamedTuple):
    model: type[ConfigModel]
    location: tuple[str, ...] | None = None  # see `Section._location`

    def list_keys(self) -> list[str]:
        return ["extends"] * (self.model is models.Document) + list(self.model.model_fields)


SECTION_SOURCES: frozendict[str, SectionSource] = frozendict(
    Document=SectionSource(models.Document, ()),
    Scene=SectionSource(models.SceneConfig, ("scene",)),
    Pipeline=SectionSource(models.PipelineConfig, ("pipeline",)),
    Output=SectionSource(models.OutputConfig, ("output",)),
    Camera=SectionSource(models.CameraConfig, ("scene", "camera")),
    OpenCV=SectionSource(models.OpenCVConfig),
    Light=SectionSource(models.LightConfig),
    Object=SectionSource(models.ObjectConfig),
    ArrayMesh=SectionSource(models.ArrayMeshConfig),
    Material=SectionSource(models.MaterialConfig),
    Map=SectionSource(models.MapConfig),
    Pass=SectionSource(models.PassConfig),
    Stencil=SectionSource(StencilConfig),
    Shader=SectionSource(ShaderConfig),
    Ambient=SectionSource(AmbientConfig),
    UniformAmbient=SectionSource(UniformConfig),
    GradientAmbient=SectionSource(models.GradientConfig),
    EnvironmentAmbient=SectionSource(models.EnvironmentConfig),
    Backdrop=SectionSource(models.BackdropConfig),
    Skybox=SectionSource(SkyboxConfig),
    Ground=SectionSource(GroundConfig),
)
