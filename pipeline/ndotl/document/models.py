"""The models of a validated pipeline file. `None` means unset wherever another source may supply the value.

Models without arrays compare and hash by value. Vectors are tuples, in the document's coordinates.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, create_model, model_validator
from pydantic.json_schema import SkipJsonSchema

from ndotl import limits
from ndotl.assets.material import Material
from ndotl.document import arrays
from ndotl.document.ambient import AmbientConfig, SkyboxConfig, UniformConfig, has_ambient_source
from ndotl.document.config_model import ConfigModel, check_mutually_exclusive, make_memoized_validator
from ndotl.document.maps import MapConfig, MapField
from ndotl.document.merging import inherit_stage_names, is_file_name, merge_trees
from ndotl.document.pass_state import ColorMask, Comparison, Queue, StencilConfig
from ndotl.document.paths import parse_file
from ndotl.document.projection import decompose_projection
from ndotl.document.properties import NULL_IS_UNSET, ShaderConfig, is_nested, split_names
from ndotl.document.snapshots import ModelSnapshot
from ndotl.document.stage_config import StageConfig, make_stage_validator
from ndotl.document.studio import STUDIO_PRESETS, GroundConfig, StudioName, StudioPreset, parse_ground
from ndotl.document.tree import format_location
from ndotl.document.values import (
    BLACK,
    WHITE,
    ColorConfig,
    Direction,
    FieldError,
    Fraction,
    HdrColor,
    Layers,
    Matrix,
    Name,
    NonNegative,
    Number,
    Positive,
    ProjectiveMatrix,
    ReflectanceColor,
    Scale,
    ValidationContext,
    Vector,
    format_value,
    make_enum_validator,
    make_parser_schema,
    parse_color,
    parse_enum_value,
)
from ndotl.errors import Error, format_suggestion
from ndotl.stages.kinds import KIND_SPECS
lazy from ndotl.assets.model_textures import remove_charts
lazy from ndotl.meshes.validation import validate_material

LightType = Literal["directional", "point", "spot"]
Importance = Literal["auto", "important", "not_important"]
Alpha = Literal["opaque", "mask", "blend"]
Up = Literal["x", "y", "z"]
Coordinates = Literal["right_handed", "unity"]
ColorSpace = Literal["linear", "gamma"]
LensModel = Literal["pinhole", "fisheye"]
Samples = Literal[1, 4]
_MIN_FOCAL_VALUE = 1e-30  # of a field of view or a focal length, which float32 has to divide by


def _make_stage_fields(base: type[ConfigModel], per_frame: bool) -> Any:
    """A subclass of `base` with a field for each per-pass kind, or for each per-frame kind."""
    fields: dict[str, Any] = {}
    for kind, spec in KIND_SPECS.items():
        if (spec.frame_key is not None) == per_frame:
            stage: Any = Annotated[StageConfig, make_stage_validator(kind)]
            stage_list: Any = Annotated[tuple[stage, ...], Field(max_length=limits.PASSES)]
            fields[spec.frame_key or kind] = (stage_list, ()) if spec.is_list else (stage | None, None)
    return create_model("StageFields", __base__=base, **fields)


class StageSetConfig(_make_stage_fields(ConfigModel, per_frame=False)):  # type: ignore[misc]
    """The stages that a pipeline or one of its passes names."""


class PassConfig(StageSetConfig):
    """One pass over the objects. Its stages override the pipeline's."""

    name: Name | None = None
    depth_test: Comparison = "less_equal"
    depth_write: bool | None = None
    depth_offset: tuple[Number, Number] = (0.0, 0.0)  # ShaderLab's factor and units
    color_mask: ColorMask = "rgba"
    stencil: StencilConfig | None = None
    queue: Queue | None = None
    cast_shadows: bool | Literal["only"] | None = None  # unset: only the first pass that writes colour does
    base: bool | None = None


class PipelineConfig(_make_stage_fields(StageSetConfig, per_frame=True), ShaderConfig):  # type: ignore[misc]
    """How the objects are drawn."""

    passes: (
        Annotated[
            tuple[PassConfig, ...], Field(min_length=1, max_length=limits.PASSES), make_memoized_validator(PassConfig)
        ]
        | None
    ) = None

    @model_validator(mode="before")
    @classmethod
    def _inherit_stage_names(cls, source: Any) -> Any:
        return inherit_stage_names(source)


def _flatten_numbers(source: Any) -> Any:
    return arrays.parse_numeric_array(source).ravel().tolist()


def _parse_distortion(source: Any) -> Any:
    terms = _flatten_numbers(source)
    if len(terms) not in (8, 12, 14):
        if any(terms[5:]):
            raise FieldError(f"expected 4, 5, 8, 12 or 14 terms, as in OpenCV, got {len(terms)}")
        return [*terms, 0.0, 0.0, 0.0, 0.0, 0.0][:5]
    return terms


def _parse_rotation_matrix(source: Any) -> Any:
    """Accepts a Rodrigues vector or a matrix, since OpenCV returns both."""
    array = arrays.parse_numeric_array(source).astype(float)
    if array.size != 3 or not np.isfinite(array).all():
        return array.tolist()
    angle = np.linalg.norm(array)
    cross = np.cross(np.eye(3), array.ravel() / (angle or 1))
    return (np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross).tolist()


class OpenCVConfig(ConfigModel):
    """A calibrated camera. With neither `R` nor `t`, the camera's other keys may give the pose."""

    K: tuple[Vector, Vector, Vector]
    R: Annotated[tuple[Vector, Vector, Vector], BeforeValidator(_parse_rotation_matrix, list[Any])] | None = None
    t: Annotated[Vector, BeforeValidator(_flatten_numbers)] | None = None
    distortion: Annotated[tuple[Number, ...], BeforeValidator(_parse_distortion)] | None = None  # in OpenCV's order
    model: Annotated[LensModel, make_enum_validator(LensModel)] = "pinhole"

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        (fx, _, _), (below, fy, _), last = self.K
        if min(fx, fy) < _MIN_FOCAL_VALUE or below or last != (0, 0, 1):
            raise FieldError("expected [[fx, skew, cx], [0, fy, cy], [0, 0, 1]] with fx and fy above 0", "K")
        if self.R and (np.abs(np.dot(self.R, np.transpose(self.R)) - np.eye(3)).max() > 0.05):
            raise FieldError("expected a rotation, whose rows are unit vectors at right angles", "R")
        if self.model == "fisheye" and self.distortion and any(self.distortion[4:]):
            raise FieldError("a fisheye has only the four terms k1, k2, k3 and k4", "distortion")
        return self


class CameraConfig(ConfigModel):
    """The camera. With no position, it frames the scene."""

    position: Vector | None = None
    look_at: Vector | None = None
    up: Direction | None = None
    rotation: Vector | None = None
    matrix: Matrix | None = None
    fov: Annotated[Number, Field(ge=_MIN_FOCAL_VALUE, lt=180)] | None = None  # unset: 60
    orthographic: Positive | None = None
    opencv: OpenCVConfig | None = None
    projection: ProjectiveMatrix | None = None  # OpenGL's
    equirectangular: bool | None = None
    near: Number | None = None
    far: Number | None = None
    azimuth: Number | None = None
    elevation: Number | None = None
    distance: Positive | None = None  # from `look_at`, in place of framing
    margin: Annotated[Number, Field(gt=-1)] | None = None
    from_model: Annotated[int, Field(ge=0)] | None = None  # the index of a model file's camera; `true` is 0

    @model_validator(mode="before")
    @classmethod
    def _parse_switches(cls, source: Any) -> Any:
        if isinstance(source, dict) and isinstance(source.get("from_model"), bool):
            source = {**source, "from_model": 0 if source["from_model"] else None}
        if isinstance(source, dict) and source.get("equirectangular") is False:
            source = {**source, "equirectangular": None}
        return source

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        check_mutually_exclusive(self, "camera")
        if self.position is not None and self.position == self.look_at:
            raise FieldError("the camera is at the point that it looks at, so it has no direction", "look_at")
        frustum = self.projection and decompose_projection(self.projection)
        is_orthographic = frustum.orthographic if frustum else self.orthographic is not None
        if frustum and (self.near is None) != (self.far is None):
            near, far = frustum.near if self.near is None else self.near, self.far or frustum.far
            if far is not None and far <= near:
                raise FieldError(f"far ({far:g}) must be beyond near ({near:g}); set both", "projection")
        if self.near is not None and self.near <= 0 and not is_orthographic:
            raise FieldError("must be above 0 for a perspective camera", "near")
        if self.far is not None and self.far <= (self.near or 0):
            raise FieldError(f"must be beyond near ({self.near or 0})", "far")
        if self.matrix is not None and not np.linalg.det(self.matrix):
            raise FieldError("a camera's matrix must be invertible", "matrix")
        has_pose = self.position or self.rotation or self.matrix or self.distance
        if self.opencv and (self.opencv.R or self.opencv.t) and has_pose:
            raise FieldError("R and t already set the camera's pose; remove them or the other pose keys", "opencv")
        return self


class LightConfig(ConfigModel):
    """A light. With no direction, it looks along an unrotated camera's axis."""

    name: Name | None = None
    type: Annotated[LightType, make_enum_validator(LightType)] = "directional"
    color: HdrColor = WHITE
    intensity: NonNegative = 1.0
    position: Vector = (0.0, 0.0, 0.0)
    direction: Direction | None = None
    look_at: Vector | None = None
    rotation: Vector | None = None
    range: NonNegative = 10.0
    angle: Annotated[Number, Field(gt=0, le=180)] = 30.0
    inner_angle: NonNegative | None = None  # unset: 0.8 × angle
    shadows: bool = False
    radius: NonNegative = 0.0  # of a point or spot light's sphere, for soft shadows
    angular_size: Annotated[Number, Field(ge=0, le=180)] = 0.0  # a directional light's diameter in degrees, likewise
    layers: Layers | None = None  # layer numbers; unset: all
    importance: Annotated[Importance, make_enum_validator(Importance)] = "auto"

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        check_mutually_exclusive(self, "light")
        explicit_keys = self.model_fields_set
        if "type" not in explicit_keys and (
            explicit_keys & {"range", "angle", "radius"} or ("position" in explicit_keys and not self.look_at)
        ):
            raise FieldError("this light needs a type; choose from: directional, point, spot")
        if self.type != "point" and self.position == self.look_at:
            raise FieldError("the light is at the point that it looks at, so its direction is zero", "look_at")
        if self.type == "directional" and self.radius:
            raise FieldError("a directional light has no radius; set angular_size, in degrees", "radius")
        if self.type != "directional" and self.angular_size:
            raise FieldError(f"a {self.type} light has no angular_size; set radius, in scene units", "angular_size")
        if self.inner_angle is not None and self.inner_angle > self.angle:
            raise FieldError(f"must not be wider than angle ({self.angle:g})", "inner_angle")
        return self


def _validate_ior(ior: float) -> float:
    if ior < 1 and ior != 0:
        raise FieldError(f"must be at least 1, or 0 for the specular-glossiness model, not {ior:g}")
    return ior


def _parse_base_material(source: Any, _: ValidationContext) -> Material:
    if not isinstance(source, Material):
        raise FieldError(f"expected an ndotl.Material, not {format_value(source)}")
    try:
        return remove_charts(validate_material(source))
    except Error as error:
        raise FieldError(str(error)) from None


class MaterialConfig(ShaderConfig):
    """A surface's material. For a model file, the keys that are set replace the file's own."""

    base: SkipJsonSchema[Annotated[Any, make_parser_schema(_parse_base_material)]] = None  # in place of the file's
    color: ReflectanceColor | None = None
    specular: HdrColor | None = None
    shininess: NonNegative | None = None
    emission: HdrColor | None = None
    metallic: Fraction | None = None
    roughness: Fraction | None = None
    texture: MapField | None = None
    specular_map: MapField | None = None
    emission_map: MapField | None = None
    metallic_map: MapField | None = None
    roughness_map: MapField | None = None
    normal_map: MapField | None = None
    normal_scale: Number | None = None
    occlusion_map: MapField | None = None
    occlusion_strength: Fraction | None = None
    height_map: MapField | None = None
    height_scale: Number | None = None
    alpha: Annotated[Alpha, make_enum_validator(Alpha)] | None = None
    alpha_cutoff: Fraction | None = None
    double_sided: bool | None = None
    ior: Annotated[Number, AfterValidator(_validate_ior)] | None = None
    specular_factor: Fraction | None = None
    specular_factor_map: MapField | None = None
    specular_color: HdrColor | None = None
    specular_color_map: MapField | None = None
    glossiness_map: MapField | None = None
    clearcoat: Fraction | None = None
    clearcoat_map: MapField | None = None
    clearcoat_roughness: Fraction | None = None
    clearcoat_roughness_map: MapField | None = None
    clearcoat_normal_map: MapField | None = None
    clearcoat_normal_scale: Number | None = None
    sheen_color: ReflectanceColor | None = None
    sheen_color_map: MapField | None = None
    sheen_roughness: Fraction | None = None
    sheen_roughness_map: MapField | None = None
    iridescence: Fraction | None = None
    iridescence_map: MapField | None = None
    iridescence_ior: Annotated[Number, Field(ge=1)] | None = None
    iridescence_thickness: NonNegative | None = None
    iridescence_thickness_minimum: NonNegative | None = None
    iridescence_thickness_map: MapField | None = None
    anisotropy: Fraction | None = None
    anisotropy_rotation: Number | None = None
    anisotropy_map: MapField | None = None
    transmission: Fraction | None = None
    transmission_map: MapField | None = None
    thickness: NonNegative | None = None
    thickness_map: MapField | None = None
    attenuation_color: ReflectanceColor | None = None
    attenuation_distance: Positive | None = None
    dispersion: NonNegative | None = None
    diffuse_transmission: Fraction | None = None
    diffuse_transmission_map: MapField | None = None
    diffuse_transmission_color: ReflectanceColor | None = None
    diffuse_transmission_color_map: MapField | None = None

    @model_validator(mode="before")
    @classmethod
    def _wrap_base(cls, source: Any) -> Any:
        return {"base": source} if isinstance(source, Material) else source


class ArrayMeshConfig(ConfigModel):
    """A mesh given as arrays. With no triangles, lines or points, every vertex is a point."""

    positions: arrays.Positions  # (V, 3) float32, or float64 far from the origin
    triangles: arrays.Triangles | None = None  # (T, 3) int32, in range
    lines: arrays.Lines | None = None  # (N, 2)
    points: arrays.Points | None = None  # (N,)
    normals: arrays.Vectors | None = None
    uvs: arrays.Uvs | None = None
    colors: arrays.Colors | None = None  # (V, 4): float32 in the working colour space, or uint8, which is sRGB
    tangents: arrays.Tangents | None = None  # (V, 4)
    attributes: Annotated[dict[Name, arrays.Attribute], NULL_IS_UNSET] | None = None  # each (V, width)

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        count = len(self.positions)
        for key in ("normals", "uvs", "colors", "tangents"):
            if (values := getattr(self, key)) is not None and len(values) != count:
                raise FieldError(f"has {len(values)} rows, but there are {count} positions", key)
        for name, values in (self.attributes or {}).items():
            if len(values) != count:
                raise FieldError(f"has {len(values)} rows, but there are {count} positions", "attributes", name)
        for key in ("triangles", "lines", "points"):
            if (indices := getattr(self, key)) is not None and indices.max(initial=-1) >= count:
                first_invalid = np.argwhere(indices >= count)[0]
                message = (
                    f"index {indices[tuple(first_invalid)]} is out of range for {count} positions, which count from 0"
                )
                raise FieldError(message, key, int(first_invalid[0]))
        return self


def _parse_mesh(source: Any, context: ValidationContext) -> Any:
    if isinstance(source, dict):
        return ArrayMeshConfig.parse_config(source, context)
    if isinstance(source, ModelSnapshot):
        if source.model is None:
            raise FieldError(source.error)
        return source.model
    if not isinstance(source, str | Path):
        raise FieldError(f"expected a primitive's name, a model file or arrays, not {format_value(source)}")
    try:
        if isinstance(source, str) and (primitive := context.registry.find_primitive_name(source)):
            return primitive
    except Error as error:
        raise FieldError(str(error)) from None
    suffix, readers = Path(source).suffix.lower(), context.registry.readers
    if not suffix:
        choices = format_suggestion(str(source).lower(), context.registry.primitives)
        plugin_errors = context.registry.format_plugin_errors()
        raise FieldError(f"unknown mesh '{source}'; {choices}, or a model file{plugin_errors}")
    path = parse_file(source, context)
    if suffix not in readers:
        raise FieldError(
            f"cannot read {suffix} models; "
            f"{format_suggestion(suffix, readers)}{context.registry.format_plugin_errors()}"
        )
    return path


def _parse_object_pipeline(source: Any, context: ValidationContext) -> PipelineConfig:
    for key in (spec.frame_key for spec in KIND_SPECS.values()):
        if key and isinstance(source, dict) and source.get(key) is not None:
            raise FieldError(f"{key} is set per file only; move it to the top-level pipeline", key)
    return PipelineConfig.parse_config(merge_trees(context.pipeline, source, "pipeline"), context)


def _convert_number_to_text(value: Any) -> Any:
    """YAML reads a name such as 2024 as a number."""
    return str(value) if type(value) in (int, float) else value


def _check_clip_key(value: Any) -> Any:
    if isinstance(value, bool) or not (isinstance(value, str) or hasattr(value, "__index__")):
        raise FieldError(f"expected a clip's name or its index from 0, not {format_value(value)}")
    return value


class ObjectConfig(ConfigModel):
    """A mesh with its transform and material."""

    name: Name | None = None
    id: Annotated[int, Field(ge=-(2**31), lt=2**31)] | None = None  # unset: its one-based index in the list
    # A primitive's name, a model file's absolute Path, an ArrayMeshConfig, or a Model.
    mesh: Annotated[Any, make_parser_schema(_parse_mesh)] = "sphere"
    position: Vector = (0.0, 0.0, 0.0)
    rotation: Vector = (0.0, 0.0, 0.0)
    scale: Scale = (1.0, 1.0, 1.0)
    matrix: Matrix | None = None
    fit: Positive | None = None
    up: Annotated[Up, make_enum_validator(Up)] | None = None
    crease_angle: Annotated[Number, Field(ge=0, le=180)] | None = None
    variant: Annotated[str, BeforeValidator(_convert_number_to_text)] | None = None  # one of `Model.variants`
    animation: Annotated[int | str, BeforeValidator(_check_clip_key)] | None = None  # a clip's index or name
    material: Annotated[MaterialConfig, make_memoized_validator(MaterialConfig)] | None = None
    # Already merged over the file's, so it replaces `Document.pipeline`.
    pipeline: Annotated[PipelineConfig, make_parser_schema(_parse_object_pipeline, per_pipeline=True)] | None = None
    layers: Layers = (0,)
    cast_shadows: bool = True
    receive_shadows: bool = True

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        if self.matrix is not None:
            check_mutually_exclusive(self, "object")
        return self


class GradientConfig(AmbientConfig):
    """A vertical gradient of ambient light. `equator` defaults to the mean of the other two."""

    sky: HdrColor = BLACK
    equator: HdrColor | None = None
    ground: HdrColor = BLACK


class EnvironmentConfig(AmbientConfig):
    """Ambient light from an equirectangular image."""

    environment: arrays.Image
    intensity: NonNegative = 1.0
    rotation: Number = 0.0  # about +Y

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


class BackdropConfig(ConfigModel):
    """A background image or video."""

    image: arrays.Image

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def _parse_ambient(source: Any, context: ValidationContext) -> ColorConfig | AmbientConfig:
    if not isinstance(source, dict):
        return parse_color(source, 4)
    source_keys = source.keys() - AmbientConfig.model_fields.keys()
    if source and not source_keys:
        return AmbientConfig.parse_config(source, context)
    forms = (form for form in (EnvironmentConfig, UniformConfig) if source_keys & form.model_fields.keys())
    return next(forms, GradientConfig).parse_config(source, context)


def _parse_background(source: Any, context: ValidationContext) -> ColorConfig | BackdropConfig | SkyboxConfig:
    if isinstance(source, dict):
        form = SkyboxConfig if source.keys() & SkyboxConfig.model_fields.keys() else BackdropConfig
        return form.parse_config(source, context)
    if isinstance(source, str) and source == "environment":
        return SkyboxConfig.model_construct()
    if is_file_name(source) or is_nested(source):
        return BackdropConfig.model_construct(image=arrays.parse_image(source, context))
    return parse_color(source, 4)


class SceneConfig(ConfigModel):
    """What is drawn. With neither `lights` nor `ambient`, a studio rig lights it."""

    coordinates: Annotated[Coordinates, make_enum_validator(Coordinates)] = "right_handed"
    camera: CameraConfig = CameraConfig.model_construct()
    studio: Annotated[StudioName, make_enum_validator(StudioName)] | None = None  # unset: see `Document.studio_name`
    background: Annotated[ColorConfig | BackdropConfig | SkyboxConfig, make_parser_schema(_parse_background)] | None = (
        None
    )
    ground: Annotated[GroundConfig, make_parser_schema(parse_ground)] | None = None
    ambient: Annotated[ColorConfig | AmbientConfig, make_parser_schema(_parse_ambient)] | None = None
    lights: tuple[LightConfig, ...] | None = None
    lights_from_model: bool = False
    objects: tuple[ObjectConfig, ...] = ()
    time: Number = 0.0  # in seconds


def _parse_size(source: Any) -> Any:
    if isinstance(source, str) and len(sides := source.lower().replace("×", "x").split("x")) == 2:
        return sides
    return (source, source) if isinstance(source, int) else source


def _check_size_limit(size: tuple[int, int]) -> tuple[int, int]:
    if max(size) > limits.IMAGE_SIDE:
        raise FieldError(f"{size[0]}×{size[1]} is past the limit of {limits.IMAGE_SIDE} pixels a side")
    return size


def _parse_channel(value: Any, context: ValidationContext) -> str:
    registry = context.registry
    prefixes = registry.list_channel_prefixes()
    prefix, _, argument = str(value).strip().partition(".")
    if (prefix := prefix.lower()) in prefixes:
        if not argument.isidentifier():
            raise FieldError(f"expected a name after '{prefix}.', such as {prefix}.weight, got {argument!r}")
        registry.check_uncontested("channel", prefix)
        return f"{prefix}.{argument}"
    try:
        name: str = parse_enum_value(value, tuple(registry.list_channels()))
    except FieldError as error:
        raise FieldError(f"{error}{registry.format_plugin_errors()}") from None
    registry.check_uncontested("channel", name)
    return name


Side = Annotated[int, Field(ge=1)]
PixelOffset = Annotated[Number, Field(ge=-0.5, le=0.5)]
Channel = Annotated[str, make_parser_schema(_parse_channel)]


class OutputConfig(ConfigModel):
    """The arrays that a frame holds."""

    size: Annotated[
        tuple[Side, Side], BeforeValidator(_parse_size, int | str | list[int]), AfterValidator(_check_size_limit)
    ] = (
        512,
        512,
    )
    samples: Annotated[Samples, make_enum_validator(Samples)] = 4
    color_space: Annotated[ColorSpace, make_enum_validator(ColorSpace)] = "linear"
    channels: Annotated[
        tuple[Channel, ...],
        Field(min_length=1),
        AfterValidator(lambda names: tuple(dict.fromkeys(names))),
        BeforeValidator(split_names),
    ] = ("image",)
    depth_scale: Positive = 1000.0
    alpha_threshold: Fraction = 0.5  # the least alpha at which a blended surface counts in data channels
    data_offset: tuple[PixelOffset, PixelOffset] = (0.0, 0.0)  # of data channels' samples, right and down
    flow_interval: Number = 0.04  # seconds from the frame to the second state of `flow`


class Document(ConfigModel):
    """A pipeline file."""

    description: Name | None = None
    pipeline: PipelineConfig = PipelineConfig.model_construct()
    scene: SceneConfig = SceneConfig.model_construct()
    output: OutputConfig = OutputConfig.model_construct()

    _written: Any = PrivateAttr(None)
    _bare_model: bool = PrivateAttr(False)

    @property
    def is_bare_model(self) -> bool:
        """Whether the source was a model file."""
        return self.__pydantic_private__["_bare_model"]  # type: ignore[index]

    @property
    def studio_name(self) -> str:
        """By default, only a bare model that is given no light of its own is a product shot."""
        scene = self.scene
        if scene.studio or not self.is_bare_model:
            return scene.studio or "plain"
        has_lights = scene.lights is not None or scene.lights_from_model or has_ambient_source(scene.ambient)
        return "plain" if has_lights else "neutral"

    @property
    def studio(self) -> StudioPreset:
        return STUDIO_PRESETS[self.studio_name]

    @property
    def is_portrait(self) -> bool:
        """Whether the defaults include a narrow field of view and a tone curve."""
        return self.is_bare_model or self.studio_name != "plain"

    @property
    def written(self) -> Any:
        """The mappings and lists that it was read from, merged and with no defaults. They must not be mutated."""
        return self._written

    def format_location(self, *keys: str | int) -> str:
        """The source location of the value at `keys`, such as ("scene", "objects", 0), as a message prefix."""
        return format_location(self._written, keys)

    @contextmanager
    def locate_errors(self, *keys: str | int) -> Iterator[None]:
        """Prefixes an `Error` or `FieldError` raised in the block with the location of `keys`."""
        try:
            yield
        except FieldError as error:
            raise Error(f"{self.format_location(*keys, *error.keys)}: {error}") from None
        except Error as error:
            if error.has_location:
                raise
            raise Error(f"{self.format_location(*keys)}: {error}") from error


__all__ = [
    "ArrayMeshConfig",
    "BackdropConfig",
    "CameraConfig",
    "ColorConfig",
    "Document",
    "EnvironmentConfig",
    "GradientConfig",
    "LightConfig",
    "MapConfig",
    "MaterialConfig",
    "ObjectConfig",
    "OpenCVConfig",
    "OutputConfig",
    "PassConfig",
    "PipelineConfig",
    "SceneConfig",
    "StageConfig",
    "StageSetConfig",
]
