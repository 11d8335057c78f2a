"""A declarative render pipeline that needs no GPU, display or GL driver."""

# Lazy, so that `ndotl --help`, or importing a plugin, loads only what it uses.
lazy from ndotl import config as config
lazy from ndotl import exporting as exporting
lazy from ndotl import meshes as meshes
lazy from ndotl import shading as shading
lazy from ndotl import testing as testing
lazy from ndotl.assets.archives import Archive
lazy from ndotl.assets.cube_map import CubeMap
lazy from ndotl.assets.material import Map, Material
lazy from ndotl.assets.mesh import Mesh
lazy from ndotl.assets.model import Folder, Model, Part
lazy from ndotl.assets.primitives import Primitive
lazy from ndotl.assets.render_texture import RenderTexture
lazy from ndotl.assets.sky import Sky
lazy from ndotl.assets.texture import Texture
lazy from ndotl.errors import Error, Notice
lazy from ndotl.loader import load
lazy from ndotl.output.camera import FrameCamera
lazy from ndotl.output.frame import Frame
lazy from ndotl.render_graph.annotations import ObjectAnnotation
lazy from ndotl.renderer import Renderer, render
lazy from ndotl.stages.assembly import Assembly
lazy from ndotl.stages.channels import Channel, ChannelInputs
lazy from ndotl.stages.hooks import hookimpl
lazy from ndotl.stages.kinds import (
    Ambient,
    Attenuation,
    Blend,
    Cone,
    Effect,
    Fog,
    Interpolation,
    Lighting,
    Lights,
    Occlusion,
    Program,
    Raster,
    Refraction,
    Shadow,
    ShadowMap,
    Stage,
    Surface,
    Tonemap,
    TracedShadow,
    Vertex,
)
lazy from ndotl.stages.occlusion import AmbientRay, RayOcclusion
lazy from ndotl.stages.parameters import Color, Range
lazy from ndotl.stages.program_io import EffectInputs, EffectPass, FragmentInputs, FragmentOutput, Pixel
lazy from ndotl.stages.ray_path import RayPath
lazy from ndotl.stages.registry import LazyStage
lazy from ndotl.stages.selection import Lamps, Receivers, Selection
lazy from ndotl.stages.shaders import Shader, ShaderProperty
lazy from ndotl.stages.shadow_views import ShadowCube, ShadowRay, ShadowScene, ShadowView
lazy from ndotl.stages.uniforms import Uniforms, get_uniforms
lazy from ndotl.stages.values import Environment, Fragment, Light, MeshVertex, ShadowTexels, SurfacePoint, Transform
lazy from ndotl.tools.batch import render_many
lazy from ndotl.tools.datasets import render_views
lazy from ndotl.tools.export import export_shaders

__all__ = [
    "Ambient",
    "AmbientRay",
    "Archive",
    "Assembly",
    "Attenuation",
    "Blend",
    "Channel",
    "ChannelInputs",
    "Color",
    "Cone",
    "CubeMap",
    "Effect",
    "EffectInputs",
    "EffectPass",
    "Environment",
    "Error",
    "Fog",
    "Folder",
    "Fragment",
    "FragmentInputs",
    "FragmentOutput",
    "Frame",
    "FrameCamera",
    "Interpolation",
    "Lamps",
    "LazyStage",
    "Light",
    "Lighting",
    "Lights",
    "Map",
    "Material",
    "Mesh",
    "MeshVertex",
    "Model",
    "Notice",
    "ObjectAnnotation",
    "Occlusion",
    "Part",
    "Pixel",
    "Primitive",
    "Program",
    "Range",
    "Raster",
    "RayOcclusion",
    "RayPath",
    "Receivers",
    "Refraction",
    "RenderTexture",
    "Renderer",
    "Selection",
    "Shader",
    "ShaderProperty",
    "Shadow",
    "ShadowCube",
    "ShadowMap",
    "ShadowRay",
    "ShadowScene",
    "ShadowTexels",
    "ShadowView",
    "Sky",
    "Stage",
    "Surface",
    "SurfacePoint",
    "Texture",
    "Tonemap",
    "TracedShadow",
    "Transform",
    "Uniforms",
    "Vertex",
    "export_shaders",
    "get_uniforms",
    "hookimpl",
    "load",
    "render",
    "render_many",
    "render_views",
]
