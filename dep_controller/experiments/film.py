"""Animations of recorded poses, drawn from the model's shapes, so that no display is needed."""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

from dep_controller.arrays import Array

FRAME_TIME = 0.08  # s
_TILE, _FINE, _COLUMNS = 220, 2, 4  # Tiles of so many pixels are drawn finer, then shrunk.
_AZIMUTH, _ELEVATION = np.radians((-50, 22))
_TOWARDS = np.array(
    (*np.cos(_ELEVATION) * np.array((np.cos(_AZIMUTH), np.sin(_AZIMUTH))), np.sin(_ELEVATION))
)
_RIGHT = np.array((-np.sin(_AZIMUTH), np.cos(_AZIMUTH), 0))
_VIEW = np.array((_RIGHT, np.cross(_RIGHT, _TOWARDS), _TOWARDS)).T  # To right, down and near.
_RING = np.array([(math.cos(a), math.sin(a)) for a in np.linspace(0, math.tau, 24, endpoint=False)])
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
_TRAIL = 15  # frames for which a site named `hand` leaves a line
_RED = (200, 60, 50)


class Clip(NamedTuple):
    """One tile of the animation."""

    title: str
    model: Any  # MjModel
    poses: Array  # One `qpos` for each frame.


class _Shape(NamedTuple):
    points: Array  # In view coordinates. The shape is their hull, grown by the radius.
    radius: float
    colour: tuple[int, ...]
    moves: bool = True


def animate(clips: Sequence[Clip], path: Path) -> None:
    """Write a GIF that plays the clips side by side."""
    tiles = [_tiles(clip) for clip in clips]
    rows = math.ceil(len(clips) / _COLUMNS)
    columns = math.ceil(len(clips) / rows)
    frames = []
    for moment in zip(*tiles, strict=False):
        frame = Image.new("RGB", (columns * _TILE, rows * _TILE), "white")
        for index, tile in enumerate(moment):
            frame.paste(tile, (index % columns * _TILE, index // columns * _TILE))
        frames.append(frame)
    palette = frames[-1].quantize(32, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=FRAME_TIME * 1000, loop=0)


def _tiles(clip: Clip) -> list[Image.Image]:
    model, data = clip.model, mujoco.MjData(clip.model)
    hand = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SITE, "hand")
    scenes, trail = [], []
    for pose in clip.poses:
        data.qpos[:] = pose
        mujoco.mj_fwdPosition(model, data)
        shapes = [_geom(model, data, index) for index in range(model.ngeom)]
        shapes.sort(key=lambda shape: (shape.moves, shape.points[:, 2].mean()))
        scenes.append(shapes + _tendons(data))
        trail.append(data.site_xpos[hand] @ _VIEW if hand >= 0 else np.zeros(3))
    moving = np.vstack([shape.points for shapes in scenes for shape in shapes if shape.moves])
    low, high = moving.min(0)[:2], moving.max(0)[:2]
    size = _TILE * _FINE
    scale = 0.75 * size / (high - low).max()

    def pixels(points: Array) -> list[float]:
        return list(((points[..., :2] - (low + high) / 2) * scale + size / 2).ravel())

    tiles = []
    for frame, shapes in enumerate(scenes):
        image = Image.new("RGB", (size, size), "white")
        pen = ImageDraw.Draw(image, "RGBA")
        for shape in shapes:
            grown = (shape.points[:, None, :2] + shape.radius * _RING).reshape(-1, 2)
            pen.polygon(pixels(grown[ConvexHull(grown).vertices]), shape.colour)
        pen.line(pixels(np.array(trail[max(frame - _TRAIL, 0) : frame + 1])), _RED, _FINE)
        tiles.append(image.reduce(_FINE))
        ImageDraw.Draw(tiles[-1]).text((6, 4), clip.title, "black", font_size=12)
    return tiles


def _geom(model: Any, data: Any, index: int) -> _Shape:
    kinds, kind, size = mujoco.mjtGeom, model.geom_type[index], model.geom_size[index]
    radius = 1e-3
    if kind == kinds.mjGEOM_SPHERE:
        points, radius = np.zeros((1, 3)), size[0]
    elif kind == kinds.mjGEOM_CAPSULE:
        points, radius = np.array(((0, 0, -size[1]), (0, 0, size[1]))), size[0]
    elif kind == kinds.mjGEOM_CYLINDER:
        points = np.array([(*point, z) for point in size[0] * _RING for z in (-size[1], size[1])])
    elif kind == kinds.mjGEOM_PLANE:
        points = _CORNERS * (size[0] or 50, size[1] or 50, 0)
    else:
        points = _CORNERS * size
    placed = data.geom_xpos[index] + points @ data.geom_xmat[index].reshape(3, 3).T
    colour = tuple(round(255 * float(part)) for part in model.geom_rgba[index])
    return _Shape(placed @ _VIEW, radius, colour, bool(model.body_weldid[model.geom_bodyid[index]]))


def _tendons(data: Any) -> list[_Shape]:
    points = data.wrap_xpos.reshape(-1, 3) @ _VIEW
    return [
        _Shape(points[index : index + 2], 0.0015, _RED)
        for first, count in zip(data.ten_wrapadr, data.ten_wrapnum, strict=True)
        for index in range(first, first + count - 1)
    ]
