"""The state of a running program, and how it diverges and converges.

Assignments are never masked. Each control-flow path has its own variables, computed for every fragment, and where paths
join, their masks select among the values that differ. So straight-line code has no selects, and a value that is
constant along a path stays a constant there.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any, NamedTuple, Protocol

import numpy as np

from ndotl.shading import Array
from ndotl_plugins.shaderlab.hlsl.module import NO_LOCATION, Module
from ndotl_plugins.shaderlab.hlsl.operators import compute_and, compute_or, select_data
from ndotl_plugins.shaderlab.hlsl.source import Location
from ndotl_plugins.shaderlab.hlsl.syntax import Function, Variable
from ndotl_plugins.shaderlab.hlsl.types import BOOL, Type
from ndotl_plugins.shaderlab.hlsl.values import Value, is_constant
lazy from ndotl_plugins.shaderlab.hlsl.declarations import initialize_global

TRUE, FALSE = np.array([True]), np.array([False])

type Slot = Variable | Function  # a function's slot holds its return value


def create_flag(name: str) -> Variable:
    """A hidden boolean variable."""
    return Variable(NO_LOCATION, "bool", name, modifiers=frozenset({"static"}))


DISCARDED = create_flag("discard")


class Host(Protocol):
    def get_global(self, variable: Variable, type: Type) -> Any:
        """The data of a global that is not static, or None for its initializer or zero."""

    def get_native(self, name: str) -> Callable[..., Any] | None:
        """The implementation of a prototype that has no body."""


class Path(NamedTuple):
    mask: Array  # the fragments that take it, among those that entered the function or the loop iteration
    variables: dict[Slot, Value]


class Execution:
    def __init__(self, module: Module, host: Host | None = None, is_watching: bool = False) -> None:
        self.module, self.host, self.is_watching = module, host, is_watching
        self.mask: Array = TRUE  # None after a jump, where code is unreachable
        self.variables: dict[Slot, Value] = {}
        self.initial_values: dict[Slot, Value] = {DISCARDED: Value(BOOL, FALSE)}  # of the static variables in use
        self.enclosing_masks: tuple[Array, ...] = ()
        self.jumps: dict[str, list[Path]] = {}  # by keyword, the paths that wait at its innermost target
        self.call_stack: list[Function | Variable] = []
        self.call_sites: tuple[Location, ...] = ()  # where each function of `call_stack` called the next
        self.call_count = 0
        self.unroll_factor = 1  # the product of the enclosing unrolled loops' iteration counts

    @contextmanager
    def override(self, **attributes: Any) -> Iterator[None]:
        previous = {name: getattr(self, name) for name in attributes}
        vars(self).update(attributes)
        try:
            yield
        finally:
            vars(self).update(previous)

    def read(self, slot: Slot) -> Value:
        if value := self.variables.get(slot) or self.initial_values.get(slot):
            return value
        assert isinstance(slot, Variable)
        value = self.initial_values[slot] = initialize_global(self, slot)
        return value

    def compute_active_mask(self) -> Array:
        return reduce(compute_and, self.enclosing_masks, self.mask)

    def discard(self, condition: Array) -> None:
        """As on a GPU, a discarded fragment keeps running, so that its neighbours' derivatives stay defined."""
        self.variables[DISCARDED] = Value(BOOL, compute_or(self.read(DISCARDED).data, condition))

    def jump(self, keyword: str, condition: Array = TRUE) -> None:
        """Sends the fragments for which `condition` holds to the target of `break`, `continue` or `return`."""
        if keyword not in self.jumps:
            raise TypeError(f"'{keyword}' is outside a loop")
        if is_constant(condition) and not condition[0]:
            return
        self.jumps[keyword].append(Path(compute_and(self.mask, condition), dict(self.variables)))
        self.mask = None if is_constant(condition) else compute_and(self.mask, ~condition)

    @contextmanager
    def join_jumps(self, keyword: str) -> Iterator[None]:
        """Makes the end of the block the target of `keyword`."""
        entry_mask, slots, jump_count = self.mask, set(self.variables), self._count_jumps()
        paths: list[Path] = []
        with self.override(jumps=self.jumps | {keyword: paths}):
            yield
        if paths:
            self.join_paths(paths, slots)
            if self._count_jumps() == jump_count:
                self.mask = entry_mask

    def branch(self, condition: Array, if_true: Callable[[], None], if_false: Callable[[], None]) -> None:
        if is_constant(condition):
            return if_true() if condition[0] else if_false()
        entry, jump_count = Path(self.mask, self.variables), self._count_jumps()
        self.mask, self.variables = compute_and(entry.mask, condition), dict(entry.variables)
        if_true()
        true_path = Path(self.mask, self.variables)
        self.mask, self.variables = compute_and(entry.mask, ~condition), dict(entry.variables)
        if_false()
        if self._count_jumps() == jump_count:
            self._merge_variables(condition, true_path.variables, entry.variables)
            self.mask = entry.mask
        elif true_path.mask is not None:
            self.join_paths([true_path], entry.variables)

    def join_paths(self, paths: Sequence[Path], slots: Iterable[Slot]) -> None:
        """Merges `paths` into the current one. `slots` are the local variables that are still in scope."""
        for path in reversed(paths):
            if self.mask is None:
                self.mask, self.variables = path
            else:
                self._merge_variables(path.mask, path.variables, slots)
                self.mask = compute_or(path.mask, self.mask)

    def _merge_variables(self, condition: Array, others: dict[Slot, Value], slots: Iterable[Slot]) -> None:
        live_slots = {*slots, *self.initial_values}
        for slot in others | self.variables:
            initial = self.initial_values.get(slot)
            other, current = others.get(slot, initial), self.variables.get(slot, initial)
            if other is current or other is None:
                continue
            if current is None or slot not in live_slots:
                self.variables.setdefault(slot, other)
            else:
                self.variables[slot] = Value(current.type, select_data(condition, other.data, current.data))

    def _count_jumps(self) -> int:
        return sum(map(len, self.jumps.values()))
