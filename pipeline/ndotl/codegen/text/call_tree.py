"""Records the Python calls made during a trace, to recover the author's function and variable names."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from sys import monitoring
from threading import RLock
from types import CodeType, FrameType
from typing import Any

from ndotl.ir import Symbol
from ndotl.ir.graph import Node

_LIBRARY_MODULES = ("numpy.", "ndotl.", "dataclasses.", "weakref.", "namedtuple_")
_SHADING_MODULES = ("ndotl.assets.", "ndotl.stages.kinds.")  # the parts of ndotl that are recorded like a plugin
_SHADING_FUNCTIONS = ("luminance", "sh9", "srgb_to_linear", "linear_to_srgb")
# These supply variable names, but no functions.
_CORE_MODULES = ("ndotl.programs.lights.", "ndotl.tools.export.engine.", "ndotl.tools.export.sky.")
_UNRESERVED_TOOL_IDS = 4, 3  # the others are for debuggers, coverage, profilers and optimizers


@dataclass
class CallRecord:
    """One call of a Python function on symbols."""

    name: str = ""
    is_inline: bool = False  # never printed as a function of its own
    arguments: dict[Node, str] = field(default_factory=dict)
    variables: dict[Node, str] = field(default_factory=dict)
    result: Node | None = None
    children: list[CallRecord] = field(default_factory=list)

    def collect_argument_names(self) -> dict[Node, str]:
        """The names of the arguments and closure variables of this call and its descendants."""
        return {
            node: name for child in self.children for node, name in child.collect_argument_names().items()
        } | self.arguments


# The calls in progress in this thread's innermost recording, outermost first.
_call_stack: ContextVar[list[tuple[FrameType | None, CallRecord]] | None] = ContextVar("call_stack", default=None)
_monitoring_lock = RLock()  # events are process-wide, so one thread records at a time


def record_call_tree(function: Callable[[], Any]) -> tuple[Any, CallRecord]:
    """Calls `function`. Returns its result, and a root record whose children are the calls that it made."""
    root = CallRecord()
    with _monitoring_lock, _call_stack.set([(None, root)]):
        tool = _register_monitoring_tool()
        previous_events = monitoring.get_events(tool)
        monitoring.set_events(tool, sum(_CALLBACKS))
        try:
            return function(), root
        finally:
            monitoring.set_events(tool, previous_events)


def _record_entry(code: CodeType, offset: int) -> object:
    """Returning DISABLE lets the code that is not recorded, which is most of a trace, run at full speed."""
    frame = sys._getframe(1)
    if not _should_record(frame):
        return monitoring.DISABLE
    if stack := _call_stack.get():
        is_inline = "self" in frame.f_locals or code.co_name == "<lambda>"
        is_inline |= _get_module_prefix(frame).startswith(_CORE_MODULES)
        call = CallRecord(code.co_name, is_inline, _get_local_symbols(frame))
        stack[-1][1].children.append(call)
        stack.append((frame, call))
    return None


def _record_return(code: CodeType, offset: int, returned: object) -> object:
    frame = sys._getframe(1)
    if not _should_record(frame):
        return monitoring.DISABLE
    _finish_call(frame, returned)
    return None


def _finish_call(frame: FrameType, returned: object) -> None:
    if (stack := _call_stack.get()) and frame is stack[-1][0]:
        call = stack.pop()[1]
        call.variables = {node: name for node, name in _get_local_symbols(frame).items() if node not in call.arguments}
        call.result = returned.node if isinstance(returned, Symbol) else None


_CALLBACKS: dict[int, Callable[..., object]] = {
    monitoring.events.PY_START: _record_entry,
    monitoring.events.PY_RESUME: _record_entry,
    monitoring.events.PY_RETURN: _record_return,
    monitoring.events.PY_YIELD: _record_return,
    monitoring.events.PY_UNWIND: lambda code, offset, error: _finish_call(sys._getframe(1), None),
}


@cache
def _register_monitoring_tool() -> int:
    tool = next(each for each in _UNRESERVED_TOOL_IDS if monitoring.get_tool(each) is None)
    monitoring.use_tool_id(tool, "ndotl")
    for event, callback in _CALLBACKS.items():
        monitoring.register_callback(tool, event, callback)
    return tool


def _get_module_prefix(frame: FrameType) -> str:
    return f"{frame.f_globals.get('__name__')}."


def _should_record(frame: FrameType) -> bool:
    module, name = _get_module_prefix(frame), frame.f_code.co_name
    if module == "ndotl.shading.":
        return name in _SHADING_FUNCTIONS
    is_shading_code = module.startswith(_SHADING_MODULES + _CORE_MODULES) or not module.startswith(_LIBRARY_MODULES)
    return is_shading_code and (name == "<lambda>" or not name.startswith(("<", "__")))


def _get_local_symbols(frame: FrameType) -> dict[Node, str]:
    return {value.node: name for name, value in frame.f_locals.items() if isinstance(value, Symbol)}
