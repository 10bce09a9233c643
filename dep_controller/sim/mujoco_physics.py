"""The arm in MuJoCo."""

import math

import mujoco

from dep_controller.arrays import Array
from dep_controller.sim.model import ArmModel
from dep_controller.sim.muscle import pull
from dep_controller.sim.physics import Physics

# The arm's quickest mode is near 6 Hz and its damping is integrated implicitly.
LONGEST_STEP = 0.005  # s
_BLOW_UPS = slice(int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADCTRL) + 1)


class MujocoPhysics(Physics):
    """MuJoCo's own tendons and actuators do the work."""

    def __init__(self, arm: ArmModel) -> None:
        super().__init__(arm)
        self._data = mujoco.MjData(arm.model)
        self._hand = self._data.site("hand").xpos
        self._hand_force = self._data.body("hand").xfrc_applied[:3]
        self._paid_out, self._winch_speeds = self._data.act, self._data.ctrl
        self._paths, self._pose = self._data.actuator_length, self._data.qpos
        self._blow_ups = self._data.warning.number[_BLOW_UPS]
        self._seconds, self._substeps = 0.0, 1
        # By default MuJoCo also writes each warning to a file in the working folder.
        mujoco.set_mju_user_warning(lambda _: None)
        self._restart()

    def _restart(self) -> None:
        mujoco.mj_resetData(self.arm.model, self._data)
        self._paid_out[:] = self.arm.zero
        mujoco.mj_forward(self.arm.model, self._data)

    def _integrate(self, winch_speeds: Array, hand_force: Array, seconds: float) -> None:
        if self.problem:
            return
        model, data = self.arm.model, self._data
        if seconds != self._seconds:
            self._seconds, self._substeps = seconds, math.ceil(round(seconds / LONGEST_STEP, 6))
            model.opt.timestep = seconds / self._substeps
        self._winch_speeds[:] = winch_speeds
        self._hand_force[:] = hand_force
        # A whole step would leave the hand and the tendons' paths where they were before it.
        mujoco.mj_step2(model, data)
        mujoco.mj_step(model, data, self._substeps - 1)
        mujoco.mj_step1(model, data)
        if any(self._blow_ups.tolist()):  # MuJoCo has reset itself and would carry on.
            self.problem = f"the physics diverged at {self.time:.2f} s"
            self._restart()

    @property
    def lengths(self) -> Array:
        """Tendon paid out since the central pose, m."""
        lengths: Array = self._paid_out - self.arm.zero
        return lengths

    @property
    def tensions(self) -> Array:
        """Tendon tensions, N."""
        return pull(self.arm.stiffness, self._paths, self._paid_out)

    @property
    def hand(self) -> Array:
        """The position of the hand, m."""
        hand: Array = self._hand.copy()
        return hand

    @property
    def pose(self) -> Array:
        """All joint coordinates, laid out like `qpos` of the model."""
        pose: Array = self._pose.copy()
        return pose
