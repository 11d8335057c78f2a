"""Traces a batch of rays through a `Hierarchy`.

One ray is tested against eight boxes or triangles at a time. The batch shares one stack of (ray, node) entries, which
are popped in groups: the tests of a group are independent and have no branches, so the processor overlaps them. Ties
go by tag, so a ray's result depends on neither the other rays nor the tree.
"""

from collections.abc import Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from ndotl.bvh.construction import LEAF_WORDS, MAX_DEPTH, NODE_WORDS, WIDTH, Hierarchy
from ndotl.codegen.llvm.compiler import Kernel
from ndotl.codegen.llvm.control_flow import Variable, emit_range_loop, emit_set_bit_loop, emit_while_loop
from ndotl.codegen.llvm.invocation import CALLEE_SIGNATURE, unpack_mask
from ndotl.codegen.llvm.memory import Buffer, emit_call
from ndotl.codegen.llvm.values import (
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    OPERATIONS,
    Value,
    call_intrinsic,
    convert_to_value,
    emit_select,
    pack_mask,
)
from ndotl.ir.callables import CALL_LANES, CallableShader
from ndotl.ir.uniforms import get_array_address

_GROUP_SIZE = 32
_RAY_BITS = 4  # of an entry, below its node or leaf
_BOX_MARGIN_ULPS = 8  # covers the rounding of the slab test (Ize, "Robust BVH Ray Traversal", 2013)
_ORIGIN_ERROR = 2.0**-21  # of a point interpolated on a triangle, relative to its distance from the vertices
_MIN_COMPONENT = 1e-30  # of a direction, so that its reciprocal is finite
_INPUT_WORDS, _OUTPUT_WORDS = 11, 2


def create_traversal_shader(hierarchy: Hierarchy) -> CallableShader:
    """Its inputs are origin, direction, `t_max`, a previous hit's distance and tag, and two masks of tag bits.

    It returns the distance and tag of the next hit after the previous one whose tag has a bit of the first mask, or
    tag 0. A hit with a bit of the second mask is returned as soon as it is found.
    """
    kernel = _compile_kernel(_emit_traversal)
    record = np.array([kernel.address, *map(get_array_address, hierarchy)], np.int64)

    def trace_arrays(frame_uniforms: Any, hierarchy: Hierarchy, *inputs: Any) -> list[Any]:
        count = len(inputs[0])
        rows = np.zeros((-(-count // CALL_LANES), CALL_LANES, _INPUT_WORDS), np.int32)
        np.concatenate([each.view(np.int32) for each in inputs], axis=1, out=rows.reshape(-1, _INPUT_WORDS)[:count])
        planes, results = rows.mT.copy(), np.empty((len(rows), _OUTPUT_WORDS, CALL_LANES), np.int32)
        _compile_kernel(_emit_batches)(0, *map(get_array_address, (record, planes, results)), len(rows))
        distances, tags = results.transpose(1, 0, 2).reshape(_OUTPUT_WORDS, -1, 1)[:, :count]
        return [distances.view(np.float32), tags]

    return CallableShader(trace_arrays, (hierarchy,), record.tolist())


@cache
def _compile_kernel(emit_body: Any) -> Kernel:
    return Kernel("ray traversal", emit_body, CALLEE_SIGNATURE, emit_body.__name__)


def _emit_batches(header: Buffer, record: Buffer, inputs: Buffer, outputs: Buffer, count: Value) -> None:
    for batch in emit_range_loop(0, count):
        planes = (
            buffer.view(INT).get_slice(batch.astype(LONG) * (words * CALL_LANES), None)
            for buffer, words in ((inputs, _INPUT_WORDS), (outputs, _OUTPUT_WORDS))
        )
        emit_call(record[0], header, record, *planes, convert_to_value((1 << CALL_LANES) - 1))


class _Rays(NamedTuple):
    """A buffer for each component, indexed by ray."""

    origin: Sequence[Buffer]
    direction: Sequence[Buffer]
    reciprocal: Sequence[Buffer]
    near_offsets: Sequence[Buffer]  # of the planes in a node through which the ray enters boxes
    axis_offsets: Sequence[Buffer]  # of the coordinates in a leaf, with the direction's longest axis last
    permuted_origin: Sequence[Buffer]
    shear: Sequence[Buffer]  # of the first two axes, then the sign of the last
    previous_distance: Buffer
    previous_tag: Buffer
    visible_bits: Buffer
    terminal_bits: Buffer
    t_max: Buffer  # negative once the ray is finished
    hit_distance: Buffer
    hit_tag: Buffer


def _emit_traversal(header: Buffer, record: Buffer, inputs: Buffer, outputs: Buffer, mask: Value) -> None:
    nodes, links, leaves = map(Buffer.from_address, (record[1], record[2], record[3]), (FLOAT, INT, FLOAT), strict=True)
    rays, active_bits = _emit_ray_setup(inputs, outputs, unpack_mask(mask))
    stack = Buffer.allocate_stack(INT, (MAX_DEPTH + 1) * _GROUP_SIZE * WIDTH)
    group, leaf_queue = Buffer.allocate_stack(INT, _GROUP_SIZE), Buffer.allocate_stack(INT, (_GROUP_SIZE + 1) * WIDTH)
    stack_size = Variable(0)
    _emit_push(stack, stack_size, active_bits & 0xFF, convert_to_value(0), 0)
    _emit_push(stack, stack_size, active_bits >> WIDTH, convert_to_value(WIDTH), 0)
    with emit_while_loop(lambda: stack_size.value > 0):
        group_size, leaf_count = np.minimum(stack_size.value, _GROUP_SIZE), Variable(0)
        stack_size.value -= group_size
        group[0] = stack.load(stack_size.value, _GROUP_SIZE)
        for index in emit_range_loop(0, group_size):
            ray, node = _unpack_entry(group[index])
            children = _emit_box_tests(nodes.get_slice(node.astype(LONG) * NODE_WORDS, NODE_WORDS), rays, ray)
            first_node, first_leaf, inner_bits = (links.get_slice(node * 4, 4)[column] for column in range(3))
            _emit_push(stack, stack_size, children & inner_bits, (first_node << _RAY_BITS) | ray, _RAY_BITS)
            _emit_push(leaf_queue, leaf_count, children & ~inner_bits, (first_leaf << _RAY_BITS) | ray, _RAY_BITS)
        for index in emit_range_loop(0, leaf_count.value):
            ray, leaf_index = _unpack_entry(leaf_queue[index])
            leaf = leaves.get_slice(leaf_index.astype(LONG) * LEAF_WORDS, LEAF_WORDS)
            for lane in emit_set_bit_loop(_emit_edge_tests(leaf, rays, ray)):
                _emit_hit(leaf, lane, rays, ray)


def _emit_ray_setup(inputs: Buffer, outputs: Buffer, mask: Value) -> tuple[_Rays, Value]:
    """The rays, and a bit for each that is active and finite."""

    def get_plane(buffer: Buffer, index: int, element_type: str = FLOAT) -> Buffer:
        return buffer.view(element_type).get_slice(index * CALL_LANES, CALL_LANES)

    def spill(*values: Value) -> list[Buffer]:
        buffers = [Buffer.allocate_stack(value.element_type, CALL_LANES) for value in values]
        for buffer, value in zip(buffers, values, strict=True):
            buffer[0] = value
        return buffers

    planes = [get_plane(inputs, index, FLOAT if index < 8 else INT) for index in range(_INPUT_WORDS)]
    values = [plane.load(0, CALL_LANES) for plane in planes[:7]]
    origin, direction, t_max = values[:3], values[3:6], values[6]
    x, y, z = map(abs, direction)
    is_x, is_y = (x >= y) & (x >= z), y >= z

    def permute(vector: Sequence[Any]) -> list[Value]:
        return [emit_select(is_x, vector[k - 2], emit_select(is_y, vector[k - 1], vector[k])) for k in range(3)]

    *lateral, longest = permute(direction)
    clamped = [emit_select(abs(each) < _MIN_COMPONENT, _MIN_COMPONENT, each) for each in direction]
    hit_distance, hit_tag = get_plane(outputs, 0), get_plane(outputs, 1, INT)
    hit_distance[0], hit_tag[0] = t_max, convert_to_value(0).broadcast_lanes(CALL_LANES)
    previous_distance, previous_tag, visible_bits, terminal_bits = planes[7:]
    rays = _Rays(
        planes[:3],
        planes[3:6],
        spill(*(1 / each for each in clamped)),
        spill(*(emit_select(each < 0, 2 * axis + 1, 2 * axis) * WIDTH for axis, each in enumerate(clamped))),
        spill(*permute([0, WIDTH, 2 * WIDTH])),
        spill(*permute(origin)),
        spill(*(-each / longest for each in lateral), longest),
        previous_distance,
        previous_tag,
        visible_bits,
        terminal_bits,
        spill(t_max)[0],
        hit_distance,
        hit_tag,
    )
    is_finite = sum(map(abs, origin), x + y + z) < np.inf
    return rays, pack_mask(mask & is_finite & (longest != 0) & (t_max > 0))


def _unpack_entry(entry: Value) -> tuple[Value, Value]:
    return entry & (CALL_LANES - 1), entry >> _RAY_BITS


def _emit_push(buffer: Buffer, size: Variable, bits: Value, base: Value, shift: int) -> None:
    """Appends `base + (index << shift)` for the index of each set bit. It overwrites `WIDTH` elements."""
    is_clear = np.arange(1 << WIDTH)[:, None] >> np.arange(WIDTH) & 1 == 0
    table = Buffer.from_constant((np.argsort(is_clear, axis=1, kind="stable") << shift).astype(np.int32))
    buffer[size.value] = table.load(bits * WIDTH, WIDTH) + base
    size.value += call_intrinsic("ctpop", bits)


def _emit_box_tests(node: Buffer, rays: _Rays, ray: Value) -> Value:
    """A bit for each child that the ray enters. Distances compare as integers, since no negative one matters."""
    entries: list[Any] = [rays.previous_distance[ray].view(INT)]
    exits: list[Any] = [rays.t_max[ray].view(INT)]
    for origin, reciprocal, offsets in zip(rays.origin, rays.reciprocal, rays.near_offsets, strict=True):
        for distances, offset in ((entries, offsets[ray]), (exits, offsets[ray] ^ WIDTH)):
            distances.append(((node.load(offset, WIDTH) - origin[ray]) * reciprocal[ray]).view(INT))
    return pack_mask(reduce(np.maximum, entries) - _BOX_MARGIN_ULPS <= reduce(np.minimum, exits))


def _emit_edge_tests(leaf: Buffer, rays: _Rays, ray: Value) -> Value:
    """A bit for each triangle that the ray passes through (Woop, Benthin and Wald, 2013).

    Two triangles get exactly opposite values for the edge that they share, and zero is inside both.
    """
    corners = []
    for vertex in range(3):
        x, y, z = (
            leaf.load(offsets[ray] + 3 * WIDTH * vertex, WIDTH) - origin[ray]
            for offsets, origin in zip(rays.axis_offsets, rays.permuted_origin, strict=True)
        )
        corners.append((OPERATIONS["fma"](z, rays.shear[0][ray], x), OPERATIONS["fma"](z, rays.shear[1][ray], y), z))
    (ax, ay, az), (bx, by, bz), (cx, cy, cz) = corners
    u, v, w = cx * by - cy * bx, ax * cy - ay * cx, bx * ay - by * ax
    low, high = emit_select(u < v, u, v), emit_select(u > v, u, v)
    is_inside = (emit_select(low < w, low, w) >= 0) ^ (emit_select(high > w, high, w) <= 0)
    signs = (u * az + v * bz + w * cz).view(INT) ^ (u + v + w).view(INT) ^ rays.shear[2][ray].view(INT)
    is_visible = (leaf.view(INT).load(9 * WIDTH, WIDTH) & rays.visible_bits[ray]) != 0
    return pack_mask(is_inside & (signs >= 0) & is_visible)


def _emit_hit(leaf: Buffer, lane: Value, rays: _Rays, ray: Value) -> None:
    """Intersects the triangle's plane in float64, which keeps slivers exact, and records the hit if it is nearer."""
    origin, direction = ([each[ray].astype(DOUBLE) for each in part] for part in (rays.origin, rays.direction))
    a, b, c = (
        np.array([leaf[lane + WIDTH * (3 * vertex + axis)].astype(DOUBLE) - origin[axis] for axis in range(3)], object)
        for vertex in range(3)
    )
    first, second = b - a, c - a
    normal = np.array([first[k - 2] * second[k - 1] - first[k - 1] * second[k - 2] for k in range(3)], object)
    height = normal @ a
    distance = (height / (normal @ np.array(direction, object))).astype(FLOAT)
    # A ray that starts within its own rounding error of the plane is leaving this triangle.
    is_clear = abs(height) > _ORIGIN_ERROR * (abs(normal) @ (abs(a) + abs(b) + abs(c)))
    tag = leaf.view(INT)[lane + 9 * WIDTH]

    def is_before(left: Value, left_tag: Value, right: Value, right_tag: Value) -> Value:
        return (left < right) | ((left == right) & (left_tag < right_tag))

    is_hit = is_clear & is_before(rays.previous_distance[ray], rays.previous_tag[ray], distance, tag)
    is_hit &= is_before(distance, tag, rays.t_max[ray], rays.hit_tag[ray])
    t_max = emit_select((tag & rays.terminal_bits[ray]) != 0, -1.0, distance)
    for buffer, value in ((rays.t_max, t_max), (rays.hit_distance, distance), (rays.hit_tag, tag)):
        buffer[ray] = emit_select(is_hit, value, buffer[ray])
