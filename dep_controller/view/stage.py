"""The 3D view: the arm from its compiled model, or bare tendons for any other body."""

from typing import Any

import mujoco
import numpy as np
import trimesh
import viser
from numpy.typing import NDArray
from viser.transforms import SO3

from dep_controller.arm.arm_file import DEFAULT_MUSCLES
from dep_controller.arrays import Array
from dep_controller.view.grab import Grab
from dep_controller.view.live import Live, Trace
from dep_controller.view.pose import Puppet
from dep_controller.view.style import tension_colours

CAMERA, FOCUS = (0.92, -0.72, 0.3), (0.2, 0.0, -0.16)  # m
FIELD_OF_VIEW = 0.85  # rad
TRAIL = 3.0  # s
_BONE = (205, 210, 218)
_UNCOLOURED = (0.5, 0.5, 0.5, 1)  # MuJoCo's default
_TRAIL_COLOURS = (226, 214, 196), (25, 60, 140)  # Old and new.
_HANDLE_RADIUS = 0.055  # m; larger than the hand, which is hard to catch as it moves.


class Stage:
    """Builds the view anew whenever another body appears."""

    def __init__(self, server: viser.ViserServer, live: Live, grab: Grab) -> None:
        self._scene, self._live, self._grab = server.scene, live, grab
        server.initial_camera.position, server.initial_camera.look_at = CAMERA, FOCUS
        server.initial_camera.fov = FIELD_OF_VIEW
        server.scene.configure_default_lights(cast_shadow=False)
        server.scene.configure_environment_map(None)  # Costly without a graphics card.
        server.scene.add_light_hemisphere("/sky", ground_color=(150, 150, 150), intensity=1.6)
        self._root = server.scene.add_frame("/body", show_axes=False)
        self._built_for: object = None
        self._figure: _Arm | _Tendons | None = None

    def draw(self) -> None:
        """Show the present state."""
        live, status = self._live, self._live.latest("arm/status")
        body = (live.muscles, status.scene if status else "")
        if body != self._built_for and live.muscles:
            self._built_for = body
            self._root.remove()
            self._root = self._scene.add_frame("/body", show_axes=False)
            if live.muscles == DEFAULT_MUSCLES:
                self._figure = _Arm(self._scene, body[1], self._grab)
            else:
                self._figure = _Tendons(self._scene)
        lengths, tensions = live.lengths.last, live.tensions.last
        if self._figure and lengths is not None and tensions is not None:
            self._figure.draw(live, lengths, tensions)


def _lines(scene: viser.SceneApi, name: str, thickness: float) -> viser.LineSegmentsHandle:
    nothing = np.zeros((1, 2, 3))
    return scene.add_line_segments(f"/body/{name}", nothing, nothing, thickness=thickness)


def _show(lines: viser.LineSegmentsHandle, pieces: Array, colours: NDArray[Any]) -> None:
    lines.points = pieces.astype(np.float32)
    light = 255 * (colours / 255) ** 2.2  # The browser takes the colours of lines as linear.
    lines.colors = np.repeat(light[:, None], 2, 1).astype(np.uint8)


class _Arm:
    def __init__(self, scene: viser.SceneApi, name: str, grab: Grab) -> None:
        self._puppet, self._grab, self._simulated = Puppet(name), grab, bool(name)
        model = self._puppet.model
        self._parts = [_part(scene, model.geom(index)) for index in range(model.ngeom)]
        self._cuffs = {
            body: scene.add_cylinder(f"/body/cuff_{body}", radius, 0.008, (120, 128, 140))
            for body, (_, radius) in self._puppet.cuffs.items()
        }
        self._tendons, self._trail = _lines(scene, "tendons", 0.007), _lines(scene, "trail", 0.004)
        self._estimated = Trace()
        self._handle = scene.add_icosphere(
            "/body/handle", _HANDLE_RADIUS, (34, 139, 230), opacity=0.25, visible=self._simulated
        )
        self._leash = _lines(scene, "leash", 0.003)
        if self._simulated:
            grab.attach(self._handle)
        else:
            note = "Pose estimated from the tendons, on the nominal arm"
            scene.add_label("/body/note", note, position=(0.15, 0, -0.45), anchor="center-center")

    def draw(self, live: Live, lengths: Array, tensions: Array) -> None:
        puppet, joints, trail = self._puppet, live.latest("joint_states"), live.hand
        given = dict(zip(joints.name, joints.position, strict=False)) if joints else {}
        if not (self._simulated and puppet.take_pose(given)):
            puppet.estimate_pose(lengths, tensions)
        if not self._simulated:
            trail = self._estimated
            trail.add(live.lengths.time, puppet.hand)
        for part, place, turn in zip(
            self._parts, puppet.data.geom_xpos, puppet.data.geom_xmat, strict=True
        ):
            part.position, part.wxyz = place.copy(), SO3.from_matrix(turn.reshape(3, 3)).wxyz
        for body, cuff in self._cuffs.items():
            frame = puppet.data.body(body)
            cuff.position = frame.xpos + frame.xmat.reshape(3, 3) @ puppet.cuffs[body][0]
            cuff.wxyz = frame.xquat.copy()
        pieces, owners = puppet.tendons()
        _show(self._tendons, pieces, tension_colours(tensions)[owners])
        self._handle.position = hand = puppet.hand
        self._draw_trail(trail)
        pulled_to = self._grab.point
        self._leash.visible = pulled_to is not None
        if pulled_to is not None:
            _show(self._leash, np.array([(hand, pulled_to)]), np.array([(34, 139, 230)]))

    def _draw_trail(self, trail: Trace) -> None:
        times, points = trail.recent()
        points = points[times > -TRAIL]
        if len(points) > 1:
            pieces = np.stack((points[:-1], points[1:]), 1)
            _show(self._trail, pieces, np.linspace(*_TRAIL_COLOURS, len(pieces)))


def _part(scene: viser.SceneApi, geom: Any) -> viser.MeshHandle:
    kinds, (radius, half_length, _) = mujoco.mjtGeom, geom.size
    if geom.type[0] == kinds.mjGEOM_SPHERE:
        mesh = trimesh.creation.icosphere(2, radius)
    elif geom.type[0] == kinds.mjGEOM_CAPSULE:
        mesh = trimesh.creation.capsule(2 * half_length, radius, count=(16, 24))
    elif geom.type[0] == kinds.mjGEOM_CYLINDER:
        mesh = trimesh.creation.cylinder(radius, 2 * half_length, 48)
    else:
        mesh = trimesh.creation.box(2 * geom.size)
    red, green, blue, opacity = geom.rgba.tolist()
    if geom.type[0] == kinds.mjGEOM_CYLINDER:  # A wheel would hide the hand.
        opacity = min(opacity, 0.35)
    colour = round(255 * red), round(255 * green), round(255 * blue)
    return scene.add_mesh_simple(
        f"/body/part_{geom.id}",
        np.asarray(mesh.vertices),
        np.asarray(mesh.faces),
        color=_BONE if tuple(geom.rgba) == _UNCOLOURED else colour,
        opacity=opacity if opacity < 1 else None,
        flat_shading=geom.type[0] in (kinds.mjGEOM_BOX, kinds.mjGEOM_CYLINDER),
    )


class _Tendons:
    """With no model of the body, its tendons hang side by side."""

    def __init__(self, scene: viser.SceneApi) -> None:
        self._lines = _lines(scene, "tendons", 0.012)
        self._reach = 1e-3  # m; the longest length so far fills the view.
        note = "No model of this body: one line for each tendon"
        scene.add_label("/body/note", note, position=(0.15, 0, -0.45), anchor="center-center")

    def draw(self, _: Live, lengths: Array, tensions: Array) -> None:
        lengths = np.nan_to_num(lengths)
        self._reach = max(self._reach, float(abs(lengths).max()))
        across = np.cross((0, 0, 1), np.subtract(CAMERA, FOCUS))
        places = np.linspace(-0.25, 0.25, len(lengths) + 2)[1:-1]
        tops = np.multiply(FOCUS, (1, 1, 0)) + np.outer(places, across)
        ends = tops - np.outer(0.22 + 0.15 * lengths / self._reach, (0, 0, 1))
        _show(self._lines, np.stack((tops, ends), 1), tension_colours(tensions))
