"""pyrender's offscreen API, drawn by ndotl. Modules, classes and parameters have pyrender's names."""

from ndotl.pyrender.camera import Camera, IntrinsicsCamera, OrthographicCamera, PerspectiveCamera
from ndotl.pyrender.constants import GLTF, RenderFlags
from ndotl.pyrender.light import DirectionalLight, Light, PointLight, SpotLight
from ndotl.pyrender.material import Material, MetallicRoughnessMaterial
from ndotl.pyrender.mesh import Mesh
from ndotl.pyrender.node import Node
from ndotl.pyrender.offscreen import OffscreenRenderer
from ndotl.pyrender.primitive import Primitive
from ndotl.pyrender.scene import Scene
from ndotl.pyrender.texture import Sampler, Texture
from ndotl.pyrender.viewer import Viewer

__all__ = [
    "GLTF",
    "Camera",
    "DirectionalLight",
    "IntrinsicsCamera",
    "Light",
    "Material",
    "Mesh",
    "MetallicRoughnessMaterial",
    "Node",
    "OffscreenRenderer",
    "OrthographicCamera",
    "PerspectiveCamera",
    "PointLight",
    "Primitive",
    "RenderFlags",
    "Sampler",
    "Scene",
    "SpotLight",
    "Texture",
    "Viewer",
]
