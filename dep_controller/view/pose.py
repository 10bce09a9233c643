"""Where the compiled model's parts and tendons are, for a pose that is given or estimated."""

from collections.abc import Iterator, Mapping

import mujoco
import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arrays import Array
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.model import ArmModel
from dep_controller.sim.scenes import SCENES
from dep_controller.sim.skeleton import Skeleton

_LONGEST_TURN = 0.3  # rad in one step of the estimate
_FIT_STEPS = 3
_SLACK = 1.0  # N


class Puppet:
    """The arm's model, put into poses. It has no dynamics."""

    def __init__(self, scene: str) -> None:
        self._arm = ArmModel.build(ArmFile(), SCENES.get(scene, SCENES["free"]), Anatomy(), 0)
        self.model, self.data = self._arm.model, mujoco.MjData(self._arm.model)
        self._skeleton = Skeleton(self.model)
        self.cuffs = dict(self._find_cuffs())  # By body: the centre and radius of its anchors.
        self._place()

    @property
    def hand(self) -> Array:
        """Its position, m."""
        return np.array(self.data.site("hand").xpos)

    def take_pose(self, joints: Mapping[str, float]) -> bool:
        """Follow a simulator's joints. False if they are not this model's."""
        if not all(np.isfinite(joints.get(name, np.nan)) for name in self._skeleton.joint_names):
            return False
        self.data.qpos[:] = self._skeleton.qpos(joints)
        self._place()
        return True

    def estimate_pose(self, lengths: Array, tensions: Array) -> None:
        """Move to the pose in which the tendons' paths fit the readings best, by Gauss-Newton."""
        model, data = self.model, self.data
        paths = self._arm.zero + lengths + tensions / self._arm.stiffness
        known = np.isfinite(paths) & (tensions > _SLACK)  # A slack tendon says nothing of its path.
        levers = np.zeros((model.nu, model.nv))
        for _ in range(_FIT_STEPS):
            sparse = data.moment_rownnz, data.moment_rowadr, data.moment_colind
            mujoco.mju_sparse2dense(levers, data.actuator_moment, *sparse)
            error = (paths - data.actuator_length)[known]
            turn = np.linalg.lstsq(levers[known], error, rcond=0.05)[0]
            mujoco.mj_integratePos(model, data.qpos, turn.clip(-_LONGEST_TURN, _LONGEST_TURN), 1)
            self._place()

    def tendons(self) -> tuple[Array, list[int]]:
        """Straight pieces (count, 2, 3), and the muscle that each belongs to."""
        pieces, owners = [], []
        points = self.data.wrap_xpos.reshape(-1, 3)
        for muscle in range(self.model.ntendon):
            first, count = self.data.ten_wrapadr[muscle], self.data.ten_wrapnum[muscle]
            path = points[first : first + count] if count else self._over_pulley(muscle)
            pieces += [path[index : index + 2] for index in range(len(path) - 1)]
            owners += [muscle] * (len(path) - 1)
        return np.array(pieces), owners

    def _over_pulley(self, muscle: int) -> Array:
        """The model gives such a tendon a joint and a radius, but no path."""
        model, data = self.model, self.data
        wrap = model.tendon_adr[muscle]
        joint, radius = model.wrap_objid[wrap], model.wrap_prm[wrap]
        below = model.jnt_bodyid[joint]
        centre = data.xanchor[joint]
        upper, lower = centre - data.xipos[model.body_parentid[below]], data.xipos[below] - centre
        across = np.cross(np.linspace(upper, lower, 4), data.xaxis[joint])
        rim = centre + radius * across / np.linalg.norm(across, axis=1, keepdims=True).clip(1e-9)
        sunk = centre + 0.6 * (rim[[0, -1]] - centre)  # So that they end in the bones.
        ends = sunk[0] - 0.9 * upper, sunk[1] + 0.6 * lower
        # On the inner side of the bend it does not touch the pulley.
        inner = (rim[0] - centre) @ lower > 0
        return np.vstack((ends[0], rim[:0] if inner else rim, ends[1]))

    def _find_cuffs(self) -> Iterator[tuple[int, tuple[Array, float]]]:
        model = self.model
        sites = model.wrap_objid[model.wrap_type == int(mujoco.mjtWrap.mjWRAP_SITE)]
        for body in np.unique(model.site_bodyid[sites]).tolist():
            anchors = model.site_pos[sites[model.site_bodyid[sites] == body]]
            radius = float(np.linalg.norm(anchors[:, :2], axis=1).max())
            yield body, (np.array((0, 0, anchors[:, 2].mean())), radius)

    def _place(self) -> None:
        mujoco.mj_fwdPosition(self.model, self.data)
