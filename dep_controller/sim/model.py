"""The one description of the simulated arm: a hanging upper arm and a level forearm."""

from dataclasses import dataclass

import mujoco
import numpy as np

from dep_controller.arm.arm_file import DEFAULT_MUSCLES, ArmFile
from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.scenes import HAND_RADIUS, HOME, Scene

TIME_STEP = 0.002  # s
ARM_DOFS = 4  # Three in the shoulder, one in the elbow; a scene's come after them.
POSE_SPREAD = 0.04  # rad by which a seed shifts each axis of the central pose
_MOST_STRETCH_GIVEN = 0.8  # The share of a tendon's tension that the shift may take away.

# The shoulder's tendons run from a ring around the joint to a ring on the upper arm. Their
# twists alternate, so that they also hold the long axis, and mirror left and right.
_TWISTS = (0.0, 1.2, -1.2, 1.2, -1.2, 1.2, -1.2)  # rad
_ORIGIN_RADIUS, _INSERTION_RADIUS, _INSERTION_DEPTH = 0.056, 0.04, 0.11  # m
_PULLEY_RADIUS = 0.032  # m
_SPRING_RANGE = 3000.0  # N; MuJoCo wants a far bound beside the one at zero.


@dataclass(frozen=True)
class ArmModel:
    """A compiled arm in its scene, set up to stand in its central pose."""

    model: mujoco.MjModel
    anatomy: Anatomy
    scene: Scene
    stiffness: Array  # N/m
    zero: Array  # m of tendon paid out at length 0; tension = stiffness (path - zero - length).

    @classmethod
    def build(cls, arm: ArmFile, scene: Scene, anatomy: Anatomy, seed: int) -> "ArmModel":
        """The seed shifts the central pose a little, as setting it by hand would."""
        if arm.muscles != DEFAULT_MUSCLES:
            raise DepError(
                f"the simulated arm has the muscles {', '.join(DEFAULT_MUSCLES)}, in this order; "
                f"the arm file lists {', '.join(arm.muscles)}"
            )
        spec = _skeleton(anatomy)
        _add_muscles(spec, arm)
        scene.furnish(spec)
        model, stiffness = spec.compile(), np.array(arm.stiffnesses)
        shift = np.random.default_rng(seed).normal(0, POSE_SPREAD, ARM_DOFS)
        paths, levers, tensions = _balance(model, scene.press, arm.scaling.pretension)
        stretch, given = tensions / stiffness, shift @ levers
        # The arm starts in the unshifted pose, where no tendon may be slack.
        given /= max((given / (_MOST_STRETCH_GIVEN * stretch + 1e-12)).max(), 1)
        return cls(model, anatomy, scene, stiffness, paths + given - stretch)


def _skeleton(anatomy: Anatomy) -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    spec.modelname = "arm"
    spec.compiler.degree = False
    spec.option.timestep = TIME_STEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.default.geom.contype = spec.default.geom.conaffinity = 0  # Scenes list their pairs.
    joint = {"damping": anatomy.damping, "frictionloss": 0.02, "armature": 0.002}
    capsule = mujoco.mjtGeom.mjGEOM_CAPSULE
    elbow, wrist = (0, 0, HOME[2]), (HOME[0], 0, 0)

    upper_arm = spec.worldbody.add_body(name="upper_arm")
    upper_arm.add_joint(name="shoulder", type=mujoco.mjtJoint.mjJNT_BALL, range=(0, 1.2), **joint)
    upper_arm.add_geom(
        type=capsule, fromto=(0, 0, 0, *elbow), size=(0.025, 0, 0), mass=anatomy.upper_arm_mass
    )
    forearm = upper_arm.add_body(name="forearm", pos=elbow)
    forearm.add_joint(name="elbow", axis=(0, 1, 0), range=(-1.1, 1.3), **joint)
    forearm.add_geom(
        type=capsule, fromto=(0, 0, 0, *wrist), size=(0.02, 0, 0), mass=anatomy.forearm_mass
    )
    hand = forearm.add_body(name="hand", pos=wrist)
    hand.add_geom(name="hand", size=(HAND_RADIUS, 0, 0), mass=anatomy.hand_mass)
    hand.add_site(name="hand")
    return spec


def _add_muscles(spec: mujoco.MjSpec, arm: ArmFile) -> None:
    def on_ring(radius: float, angle: float, height: float) -> tuple[float, float, float]:
        return radius * np.cos(angle), radius * np.sin(angle), height

    tendons = [spec.add_tendon(name=name) for name in arm.muscles]
    for index, (tendon, twist) in enumerate(zip(tendons, _TWISTS, strict=False)):
        angle = 2 * np.pi * index / len(_TWISTS)
        origin = spec.worldbody.add_site(
            name=f"{tendon.name}_origin", pos=on_ring(_ORIGIN_RADIUS, angle, 0)
        )
        insertion = spec.body("upper_arm").add_site(
            name=f"{tendon.name}_insertion",
            pos=on_ring(_INSERTION_RADIUS, angle + twist, -_INSERTION_DEPTH),
        )
        tendon.wrap_site(origin.name)
        tendon.wrap_site(insertion.name)
    flexor, extensor = tendons[len(_TWISTS) :]
    flexor.wrap_joint("elbow", _PULLEY_RADIUS)
    extensor.wrap_joint("elbow", -_PULLEY_RADIUS)

    # The control is the winch's speed and the activation is the tendon paid out.
    for tendon, stiffness in zip(tendons, arm.stiffnesses, strict=True):
        muscle = spec.add_actuator(
            name=tendon.name,
            target=tendon.name,
            trntype=mujoco.mjtTrn.mjTRN_TENDON,
            dyntype=mujoco.mjtDyn.mjDYN_INTEGRATOR,
            biastype=mujoco.mjtBias.mjBIAS_AFFINE,
            forcerange=(-_SPRING_RANGE, 0),
        )
        muscle.gainprm[0], muscle.biasprm[1] = stiffness, -stiffness


def _balance(model: mujoco.MjModel, press: float, pretension: float) -> tuple[Array, Array, Array]:
    """The tendons' paths and levers, and the least tensions that carry the load."""
    from scipy.optimize import nnls

    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    levers, hand = np.zeros((model.nu, model.nv)), np.zeros((3, model.nv))
    mujoco.mju_sparse2dense(
        levers, data.actuator_moment, data.moment_rownnz, data.moment_rowadr, data.moment_colind
    )
    mujoco.mj_jacSite(model, data, hand, None, model.site("hand").id)
    levers, load = levers[:, :ARM_DOFS].T, (press * hand[2] - data.qfrc_bias)[:ARM_DOFS]
    insistence = 1e3  # The torques must balance; small tensions are merely preferred.
    extra, _ = nnls(
        np.vstack((insistence * levers, np.eye(model.nu))),
        np.concatenate((insistence * (load - pretension * levers.sum(1)), np.zeros(model.nu))),
    )
    return data.actuator_length.copy(), levers, pretension + extra
