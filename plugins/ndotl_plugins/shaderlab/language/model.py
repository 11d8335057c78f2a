"""A parsed ShaderLab file. ShaderLab ignores letter case, so its own words are stored in lower case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ndotl_plugins.shaderlab.hlsl.source import Location, SourceText


@dataclass(frozen=True)
class PropertyReference:
    """`[_Name]`, in place of a render state's value."""

    name: str


type StateValue = str | float | PropertyReference  # a word is in lower case
type PropertyType = Literal[
    "float", "int", "integer", "range", "color", "vector", "2d", "3d", "cube", "2darray", "cubearray", "any"
]


class Command(NamedTuple):
    """The arguments of a render state command, without commas: `Blend One Zero` has `("one", "zero")`."""

    values: tuple[StateValue, ...]
    location: Location


class Attribute(NamedTuple):
    """`[Enum(Off, 0, On, 1)]` has the name `enum` and the arguments `("Off", "0", "On", "1")`."""

    name: str
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Property:
    name: str
    label: str
    type: PropertyType
    range: tuple[float, float] | None
    default: tuple[float, ...] | str  # one number, four for a color or vector, or a texture's name in lower case
    attributes: Sequence[Attribute]
    location: Location


@dataclass(frozen=True)
class Program:
    language: Literal["cg", "hlsl", "glsl"]
    source: SourceText


@dataclass(frozen=True)
class Pass:
    """Tags, state and includes have those of the enclosing SubShader, Category and Shader."""

    name: str | None  # in upper case, as `UsePass` refers to it
    tags: Mapping[str, str]  # keys are in lower case, and values as written
    # The keys are alphatomask, blend, blendop, colormask, conservative, cull, lod, offset, zclip, ztest, zwrite, and
    # `stencil.ref` and the like. A command for a render target other than 0 has its index, as in `blend.1`.
    state: Mapping[str, Command]
    program: Program | None  # None in a fixed-function pass
    includes: Sequence[SourceText]  # the CGINCLUDE or HLSLINCLUDE blocks that precede the program
    location: Location
    # Fixed-function commands such as `lighting`. Of a block only the words remain: `Fog { Mode Off }` is (mode, off).
    legacy_commands: Mapping[str, Command] = frozendict()
    is_implicit: bool = False  # a program directly in the SubShader, as a surface shader's is
    package_requirements: Sequence[str] = ()


@dataclass(frozen=True)
class GrabPass:
    texture_name: str | None  # None is `_GrabTexture`, copied anew for each object
    name: str | None
    tags: Mapping[str, str]
    location: Location


@dataclass(frozen=True)
class UsePass:
    shader_name: str
    pass_name: str  # in upper case
    location: Location


@dataclass(frozen=True)
class SubShader:
    tags: Mapping[str, str]
    passes: Sequence[Pass | GrabPass | UsePass]
    location: Location
    package_requirements: Sequence[str] = ()


@dataclass(frozen=True)
class ShaderFile:
    name: str
    properties: Sequence[Property]
    subshaders: Sequence[SubShader]
    fallback: str | None  # None also for `Fallback Off`
    location: Location
