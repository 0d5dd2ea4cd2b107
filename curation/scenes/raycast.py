"""The per-pixel loops. A ray advances one metre of depth per unit, so its parameter is the depth."""

import math

import numpy as np
from numpy.typing import NDArray

from curation.scenes.camera import Floats
from evaluator.compiled import kernel

Bytes = NDArray[np.uint8]
Singles = NDArray[np.float32]
Integers = NDArray[np.int64]
Pair = tuple[float, float]
Vector = tuple[float, float, float]
Matrix = tuple[Vector, Vector, Vector]

BOX, NET, CYLINDER, SPHERE, BALL = range(5)
"""A net is a box with meshes, a cylinder runs along its third axis, and a ball is a sphere with patches."""
BACKGROUND, LINE, TURF = range(3)
LIGHT_CELL = 0.04
"""The side of a cell of the map of light on the ground, in metres."""
GRAIN_TILE = 256
"""The turf's texture repeats where a byte wraps around."""
WALL_CELL = 0.04

_BLADES = 200
"""Of grass, per metre."""
_MESH, _STRING = 0.1, 0.009
_MISS = (math.inf, 0.0, 0.0, 0.0)


@kernel
def _held(m: Floats) -> Matrix:
    """A copy that can stay in registers, where an array is read again after every pixel written."""
    return (m[0, 0], m[0, 1], m[0, 2]), (m[1, 0], m[1, 1], m[1, 2]), (m[2, 0], m[2, 1], m[2, 2])


@kernel
def _apply(matrix: Matrix, x: float, y: float, z: float) -> Vector:
    (a, b, c), (d, e, f), (g, h, i) = matrix
    return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z


@kernel
def _overlap(centre: float, reach: float, least: float, most: float) -> float:
    return max(0.0, min(centre + reach, most) - max(centre - reach, least))


@kernel
def _on_strokes(x: float, y: float, reach_x: float, reach_y: float, strokes: Floats) -> float:
    """The share of a pixel's footprint, in the field's first quarter, that straight lines cover."""
    area = 0.0
    for i in range(len(strokes)):
        across = _overlap(x, reach_x, strokes[i, 0], strokes[i, 1])
        if across > 0:
            area = max(area, across * _overlap(y, reach_y, strokes[i, 2], strokes[i, 3]))
    return area / (4 * reach_x * reach_y) if area else 0.0


@kernel
def _on_circle(x: float, y: float, right: Pair, down: Pair, radii: Pair) -> float:
    if x * x + y * y > 4 * radii[1] ** 2:
        return 0.0
    radius = math.sqrt(x * x + y * y) + 1e-9
    reach = (abs(x * right[0] + y * right[1]) + abs(x * down[0] + y * down[1])) / (2 * radius) + 1e-9
    return _overlap(radius, reach, radii[0], radii[1]) / (2 * reach)


@kernel
def _footprint(view: Matrix, t: float, slope_x: float, slope_y: float) -> tuple[Pair, Pair]:
    """How far a point on the ground moves from one pixel to the next, right and down."""
    (a, b, _), (d, e, _), (g, h, _) = view
    return (t * (a - slope_x * g), t * (d - slope_y * g)), (t * (b - slope_x * h), t * (e - slope_y * h))


@kernel
def _wall_hit(eye: Vector, direction: Vector, hall: Pair) -> Vector:
    """The depth, and the place along and up the wall. Opposite walls show different stretches."""
    dx, dy, dz = direction
    to_end = (hall[0] - eye[0] * math.copysign(1, dx)) / abs(dx)
    to_side = (hall[1] - eye[1] * math.copysign(1, dy)) / abs(dy)
    t, outward = (to_end, dx) if to_end < to_side else (to_side, dy)
    return t, eye[0] + eye[1] + t * (dx + dy) + hall[0] * (4 if outward > 0 else 2), max(eye[2] + t * dz, 0.0)


@kernel
def _between(cells: Singles, x: float, y: float) -> float:
    column, row = int(x), int(y)
    a, b = x - column, y - row
    upper = cells[row, column] * (1 - a) + cells[row, column + 1] * a
    lower = cells[row + 1, column] * (1 - a) + cells[row + 1, column + 1] * a
    return float(upper * (1 - b) + lower * b)


@kernel
def cast_room(
    eye: Vector,
    rays: Floats,
    hall: Pair,
    turf: Pair,
    strokes: Floats,
    circle: Pair,
    colours: Floats,
    light: Singles,
    grain: Singles,
    walls: Bytes,
    image: Bytes,
    depth: Singles,
    ground: Bytes,
) -> None:
    """Draws the empty hall. `hall` and `turf` are half sides; `colours` are of floor, lines and turf."""
    ceiling = (len(walls) - 1) * WALL_CELL
    view, palette, per_height = _held(rays), _held(colours), 1 / eye[2]
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            dx, dy, dz = _apply(view, column + 0.5, row + 0.5, 1.0)
            t = -eye[2] / min(dz, -1e-9)
            x, y = eye[0] + t * dx, eye[1] + t * dy
            if abs(x) >= hall[0] or abs(y) >= hall[1]:
                t, along, up = _wall_hit(eye, (dx, dy, dz), hall)
                depth[row, column] = t if up < ceiling else (ceiling - eye[2]) / dz
                course = min(int(up * (1 / WALL_CELL)), len(walls) - 1)
                cell = min(int(along * (1 / WALL_CELL)), walls.shape[1] - 1)
                for channel in range(3):
                    image[row, column, channel] = walls[course, cell, channel]
                continue
            shade = _between(light, (x + hall[0]) * (1 / LIGHT_CELL), (y + hall[1]) * (1 / LIGHT_CELL))
            base, paint = palette[BACKGROUND], 0.0
            if abs(x) < turf[0] and abs(y) < turf[1]:
                right, down = _footprint(view, t, -dx * t * per_height, -dy * t * per_height)
                reach_x, reach_y = (abs(right[0]) + abs(down[0])) / 2, (abs(right[1]) + abs(down[1])) / 2
                straight = _on_strokes(abs(x), abs(y), reach_x, reach_y, strokes)
                # Light adds up before the camera's gamma, which keeps thin white lines bright.
                base, paint = palette[TURF], math.sqrt(max(straight, _on_circle(x, y, right, down, circle)))
                ground[row, column] = LINE if paint > 0.5 else TURF
                blade = grain[np.uint8(int(y * _BLADES + 4096)), np.uint8(int(x * _BLADES + 4096))]
                shade *= 1 + blade * (1 - 0.5 * paint) / (1 + (reach_x + reach_y) * (_BLADES / 3))
            for channel in range(3):
                colour = base[channel] * (1 - paint) + palette[LINE][channel] * paint
                image[row, column, channel] = int(min(colour * shade, 255.0))
            depth[row, column] = t


@kernel
def _slab(origin: float, direction: float) -> tuple[float, float]:
    """Where a ray enters and leaves the space from −1 to 1 on one axis."""
    middle, half = -origin / (direction + 1e-12), 1 / abs(direction + 1e-12)
    return middle - half, middle + half


@kernel
def _hit(shape: int, origin: Vector, direction: Vector) -> tuple[float, float, float, float]:
    """Where a ray enters a unit shape, and the normal there."""
    (ox, oy, oz), (dx, dy, dz) = origin, direction
    if shape < CYLINDER:
        (enter_x, leave_x), (enter_y, leave_y) = _slab(ox, dx), _slab(oy, dy)
        enter, leave = max(enter_x, enter_y), min(leave_x, leave_y)
        nx, ny, nz = (-dx, 0.0, 0.0) if enter_x > enter_y else (0.0, -dy, 0.0)
    else:
        curved = 0.0 if shape == CYLINDER else 1.0
        a, b = dx * dx + dy * dy + curved * dz * dz, ox * dx + oy * dy + curved * oz * dz
        discriminant = b * b - a * (ox * ox + oy * oy + curved * oz * oz - 1)
        if discriminant <= 0:
            return _MISS
        root = math.sqrt(discriminant)
        enter, leave = (-b - root) / a, (-b + root) / a
        nx, ny, nz = ox + enter * dx, oy + enter * dy, curved * (oz + enter * dz)
    if shape <= CYLINDER:
        enter_z, leave_z = _slab(oz, dz)
        leave = min(leave, leave_z)
        if enter_z > enter:
            enter, nx, ny, nz = enter_z, 0.0, 0.0, -dz
    return (enter, nx, ny, nz) if 0 < enter <= leave else _MISS


@kernel
def _on_patch(x: float, y: float, z: float) -> bool:
    """The ball's twelve dark patches lie at the corners of an icosahedron."""
    x, y, z = abs(x), abs(y), abs(z)
    return max(0.526 * x + 0.851 * y, 0.526 * y + 0.851 * z, 0.526 * z + 0.851 * x) > 0.955


@kernel
def cast_solids(
    eye: Vector,
    rays: Floats,
    near: float,
    sun: Floats,
    shapes: Integers,
    centres: Floats,
    to_unit: Floats,
    colours: Floats,
    owners: Bytes,
    windows: Integers,
    image: Bytes,
    depth: Singles,
    instances: Bytes,
    last_owner: Bytes,
    silhouettes: Integers,
) -> None:
    """Draws solids, each owner's in a row, and counts the pixels that each owner would cover on its own."""
    view = _held(rays)
    for i in range(len(shapes)):
        shape, owner, inverse, normals = shapes[i], owners[i], _held(to_unit[i]), _held(to_unit[i].T)
        origin = _apply(inverse, eye[0] - centres[i, 0], eye[1] - centres[i, 1], eye[2] - centres[i, 2])
        for row in range(windows[i, 1], windows[i, 3]):
            for column in range(windows[i, 0], windows[i, 2]):
                dx, dy, dz = _apply(view, column + 0.5, row + 0.5, 1.0)
                t, nx, ny, nz = _hit(shape, origin, _apply(inverse, dx, dy, dz))
                if not near <= t < math.inf or eye[2] + t * dz < 0:
                    continue
                if shape == NET:
                    across, up = (eye[0] + eye[1] + t * (dx + dy)) / _MESH, (eye[2] + t * dz) / _MESH
                    if min(across - math.floor(across), up - math.floor(up)) > _STRING / _MESH:
                        continue
                if last_owner[row, column] != owner:
                    last_owner[row, column] = owner
                    silhouettes[owner] += 1
                if t >= depth[row, column]:
                    continue
                wx, wy, wz = _apply(normals, nx, ny, nz)
                facing = (wx * sun[0] + wy * sun[1] + wz * sun[2]) / math.sqrt(wx * wx + wy * wy + wz * wz)
                shade = (0.8 + 0.26 * facing) * (0.17 if shape == BALL and _on_patch(nx, ny, nz) else 1.0)
                for channel in range(3):
                    image[row, column, channel] = int(min(colours[i, channel] * shade, 255.0))
                depth[row, column], instances[row, column] = t, owner
