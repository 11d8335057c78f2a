"""The registry of everything that plugins provide."""

import hashlib
import inspect
import sys
import traceback
import unicodedata
from collections import UserDict
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from functools import lru_cache
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
lazy from importlib.metadata import EntryPoint, entry_points

import pluggy

from ndotl.errors import Error, format_suggestion
from ndotl.stages import hooks
from ndotl.stages.channels import COLOR_CHANNELS, Channel, validate_channel
from ndotl.stages.kinds import KIND_SPECS, KINDS, Stage
lazy from ndotl.assets.model import Folder, Model
lazy from ndotl.assets.primitives import Primitive
lazy from ndotl.stages.shaders import Shader

DEFAULT_STAGES = {kind: spec.default_stage for kind, spec in KIND_SPECS.items()}


@lru_cache(maxsize=1024)
def normalize_name(name: str) -> str:
    """A name without its letter case, hyphens and spaces: `Blinn-Phong` is `blinn_phong`."""
    return unicodedata.normalize("NFKC", name).strip().lower().replace("-", "_").replace(" ", "_")


def find_name(name: str, names: Iterable[str]) -> str | None:
    """The item of `names` that matches, ignoring case and separators: `BlinnPhong` finds `blinn_phong`."""
    normalized = normalize_name(name)
    matches = [
        candidate for candidate in names if normalize_name(candidate).replace("_", "") == normalized.replace("_", "")
    ]
    return normalized if normalized in matches else next(iter(matches), None)


def coerce_to_tuple(value: Any) -> tuple[Any, ...]:
    """One path or module, or any number of them. A string is one path, not a sequence of characters."""
    return (value,) if isinstance(value, str | PathLike | ModuleType) else tuple(value)


class LazyStage(NamedTuple):
    """The one public stage class that `module` defines. The module is imported when the stage is first used."""

    module: str

    def load(self) -> type[Stage]:
        try:
            members = vars(import_module(self.module)).items()
        except Exception as error:
            raise Error(f"{self.module} failed to load: {_format_error(error)}") from error
        classes = (value for name, value in members if isinstance(value, type) and not name.startswith("_"))
        stages = {cls for cls in classes if issubclass(cls, Stage) and cls.__module__ == self.module}
        if len(stages) != 1:
            raise Error(f"{self.module} must define one public stage class, but defines {len(stages)}")
        return stages.pop()


class _StageTable(UserDict[str, Any]):
    """The stage classes of one kind, by name."""

    def __init__(self, kind: str) -> None:
        super().__init__()
        self._kind = kind

    def __getitem__(self, name: str) -> Any:
        if isinstance(stage := self.data[name], LazyStage):
            _validate_stage(f"{self._kind}.{name}", stage := stage.load())
            self.data[name] = stage
        return stage


class Registry:
    """The entries of the installed packages and of `plugins`, each a module or the path of a `.py` file."""

    def __init__(self, plugins: Iterable[Any] = ()) -> None:
        self.stages: dict[str, MutableMapping[str, type[Stage]]] = {kind: _StageTable(kind) for kind in KINDS}
        self.readers: dict[str, Callable[[Path, Folder], Model]] = {}
        self.shader_loaders: dict[str, Callable[[Path, Folder], Shader]] = {}
        self.primitives: dict[str, Primitive] = {}
        self.channels: dict[str, type[Channel]] = {}
        self.pipelines: dict[str, Path] = {}
        self.exporters: dict[str, Callable[[], object]] = {}
        self.plugin_errors: dict[str, list[str]] = {}  # by package
        self.plugins = tuple(
            dict.fromkeys(
                Path(each).resolve() if isinstance(each, str | Path) else each for each in coerce_to_tuple(plugins)
            )
        )
        self._origins: dict[tuple[str, str], str] = {}
        self._conflicts: dict[tuple[str, str], str] = {}
        self._overridable_names: set[str] = set()
        self._manager = pluggy.PluginManager("ndotl")
        self._manager.add_hookspecs(hooks)
        for package, entry_point in _find_entry_points(tuple(sys.path)):
            try:
                self._register_plugin(package, entry_point.load())
            except (Exception, SystemExit) as error:
                self.plugin_errors.setdefault(package, []).append(f"failed to load: {_format_error(error)}")
        for plugin in self.plugins:
            package = str(plugin) if isinstance(plugin, Path) else getattr(plugin, "__name__", type(plugin).__name__)
            try:
                self._register_plugin(package, _execute_plugin_file(plugin) if isinstance(plugin, Path) else plugin)
            except (Exception, SystemExit) as error:
                if isinstance(plugin, Path):
                    raise Error(f"{_format_error_location(plugin, error)}: {_format_error(error)}") from error
                self.plugin_errors.setdefault(package, []).append(f"failed to load: {_format_error(error)}")

    def stage(self, kind: str, name: str) -> type[Stage]:
        """The class of a stage."""
        return self.stages[kind][self.name(kind, name)]

    def name(self, kind: str, name: str) -> str:
        """The registered spelling of a stage's name."""
        if kind not in self.stages:
            raise Error(f"unknown kind of stage '{kind}'; {format_suggestion(kind, self.stages)}")
        found = name if name in self.stages[kind] else find_name(name, self.stages[kind])
        if found is None:
            raise Error(
                f"unknown {kind} stage '{name}'; "
                f"{format_suggestion(normalize_name(name), self.stages[kind])}{self.format_plugin_errors()}"
            )
        self.check_uncontested(kind, found)
        return found

    def find_primitive_name(self, name: str) -> str | None:
        """The registered spelling of a primitive's name, or None."""
        registered = name if name in self.primitives else find_name(name, self.primitives)
        self.check_uncontested("primitive", registered or "")
        return registered

    def origin(self, kind: str, name: str) -> str:
        """The package or file that provides an entry. `kind` is a stage kind or, for example, `reader`."""
        return self._origins.get((kind, name)) or self._origins[kind, self.name(kind, name)]

    def list_channels(self) -> list[str]:
        """The names that `output.channels` takes as they stand."""
        return [*COLOR_CHANNELS, *(name for name, channel in self.channels.items() if not channel.takes_argument())]

    def list_channel_prefixes(self) -> list[str]:
        """The names that `output.channels` takes as `name.argument`."""
        return [name for name, channel in self.channels.items() if channel.takes_argument()]

    def check_uncontested(self, kind: str, name: str) -> None:
        if (kind, name) in self._conflicts:
            raise Error(self._conflicts[kind, name])

    def format_plugin_errors(self) -> str:
        """The end of a message about a name that a broken plugin might have provided."""
        return "".join(f". Plugin {package}: {'; '.join(errors)}" for package, errors in self.plugin_errors.items())

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_registry, (
            tuple(each.__name__ if isinstance(each, ModuleType) else each for each in self.plugins),
        )

    def _register_plugin(self, package: str, plugin: Any) -> None:
        manager, plugin_name = self._manager, f"{package} ({id(plugin)})"
        try:
            manager.register(plugin, plugin_name)
            manager.check_pending()
            entries = list(_collect_entries(manager.hook))
        finally:
            manager.unregister(plugin, plugin_name)  # plugins are queried one at a time, to isolate failures
        tables: dict[str, MutableMapping[str, Any]] = {
            **self.stages, "channel": self.channels, "reader": self.readers, "primitive": self.primitives,
            "pipeline": self.pipelines, "exporter": self.exporters, "shader loader": self.shader_loaders,
        }  # fmt: skip
        for kind, name, value in entries:
            if f"{kind}.{name}" in self._overridable_names:
                self._overridable_names.remove(f"{kind}.{name}")
                tables[kind][name], self._origins[kind, name] = value, package
            owner = self._origins.setdefault((kind, name), package)
            if name not in tables[kind]:
                tables[kind][name] = value
            elif tables[kind][name] != (value.load() if isinstance(value, LazyStage) else value):
                self.plugin_errors.setdefault(package, []).append(f"the {kind} name '{name}' is taken by {owner}")
                # A built-in takes precedence over an installed package, but any other conflict is ambiguous.
                if owner != "ndotl" or plugin in self.plugins or package.endswith(".py"):
                    advice = ", or `ndotl compare --vary plugin=A.py,B.py`" if owner.endswith(".py") else ""
                    message = f"both {owner} and {package} provide the {kind} '{name}'; rename one{advice}"
                    self._conflicts[kind, name] = message
        if package == "ndotl":
            self._overridable_names = set(getattr(plugin, "OVERRIDABLE_NAMES", ()))


def _collect_entries(relay: pluggy.HookRelay) -> Iterator[tuple[str, str, Any]]:
    """The validated kind, name and value of everything that the hooks return."""
    for key, stage in _call_hook(relay.ndotl_stages):
        yield *_validate_stage(key, stage), stage
    for key, channel in _call_hook(relay.ndotl_channels):
        validate_channel(normalize_name(key), channel)
        yield "channel", normalize_name(key), channel
    for key, reader in _call_hook(relay.ndotl_readers):
        yield "reader", "." + key.lower().lstrip("."), reader
    for key, loader in _call_hook(relay.ndotl_shader_loaders):
        yield "shader loader", "." + key.lower().lstrip("."), loader
    for key, primitive in _call_hook(relay.ndotl_primitives):
        yield "primitive", _validate_primitive(key, primitive), primitive
    for key, path in _call_hook(relay.ndotl_pipelines):
        yield "pipeline", key, Path(path)
    for key, exporter in _call_hook(relay.ndotl_exporters):
        yield "exporter", normalize_name(key), exporter


def _call_hook(hook: pluggy.HookCaller) -> Iterator[tuple[str, Any]]:
    for result in hook():
        if not isinstance(result, Mapping):
            raise Error(f"{hook.name} must return a dict by name, not {type(result).__name__}")
        yield from result.items()


def _validate_stage(key: str, stage: Any) -> tuple[str, str]:
    kind, _, name = key.rpartition(".")
    if isinstance(stage, LazyStage):
        if kind not in KINDS:
            raise Error(f"'{key}' is a LazyStage, so its name must start with its kind, as in lighting.{name}")
        return kind, normalize_name(name)
    if not (isinstance(stage, type) and issubclass(stage, Stage) and getattr(stage, "kind", None) in KINDS):
        raise Error(f"'{key}' must be a subclass of a kind of stage, such as ndotl.Lighting, but is {stage!r}")
    if inspect.isabstract(stage):
        raise Error(f"'{key}' lacks the method {', '.join(sorted(vars(stage)['__abstractmethods__']))}")
    if kind not in ("", stage.kind):
        raise Error(f"'{key}' is a {stage.kind} stage")
    return stage.kind, normalize_name(name)


def _validate_primitive(name: str, primitive: Any) -> str:
    """Returns the normalized name."""
    if not isinstance(primitive, Primitive):
        raise Error(f"the primitive '{name}' must be an ndotl.Primitive, got {type(primitive).__name__}")
    if not normalize_name(name).replace("_", "").isalnum():  # it would shadow a model file
        raise Error(f"the primitive name '{name}' may contain only letters, digits and underscores")
    return normalize_name(name)


@lru_cache(maxsize=1)
def _find_entry_points(search_path: tuple[str, ...]) -> list[tuple[str, EntryPoint]]:
    """Entry points by package, the built-ins first. Finding them reads every installed package's metadata."""

    found = [(point.dist.name if point.dist else point.module, point) for point in entry_points(group="ndotl")]
    return sorted(found, key=lambda item: (item[0] != "ndotl", item[0], item[1].name))


def _execute_plugin_file(path: Path) -> ModuleType:
    """Compiles the source, since cached bytecode would miss an edit made within a second."""
    module = ModuleType(f"ndotl_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    # `linecache` warns about a module without a loader whenever it formats one of its tracebacks.
    module.__spec__ = ModuleSpec(module.__name__, SourceFileLoader(module.__name__, str(path)), origin=str(path))
    module.__file__ = str(path)
    code = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    sys.modules[module.__name__] = module  # dataclasses and pickle look classes up there
    exec(code, vars(module))
    if not any(hasattr(value, "ndotl_impl") for value in vars(module).values() if inspect.isfunction(value)):
        raise Error("it registers nothing; define ndotl_stages() under @ndotl.hookimpl")
    return module


def _format_error_location(path: Path, error: BaseException) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    if isinstance(error, SyntaxError) and error.filename == str(path):
        lines.append(error.lineno)
    return f"{path}:{lines[-1]}" if lines else str(path)


def _format_error(error: BaseException) -> str:
    return str(error) if isinstance(error, Error) else f"{type(error).__name__}: {' '.join(str(error).split())}"


def _restore_registry(plugins: tuple[Any, ...]) -> Registry:
    return Registry(import_module(plugin) if isinstance(plugin, str) else plugin for plugin in plugins)
