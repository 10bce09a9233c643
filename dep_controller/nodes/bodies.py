"""Opens the body that the launch argument `arm` names."""

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Body
from dep_controller.errors import DepError
from dep_controller.nodes import place
from dep_controller.nodes.parameters import HARDWARE, SIMULATORS, BridgeOptions


def open_body(options: BridgeOptions, arm: ArmFile, namespace: str) -> Body:
    """Each body's libraries are loaded only if it is the one named."""
    if options.arm in SIMULATORS:
        from dep_controller.sim.anatomy import Anatomy
        from dep_controller.sim.body import SimulatedBody
        from dep_controller.sim.model import ArmModel
        from dep_controller.sim.mujoco_physics import MujocoPhysics
        from dep_controller.sim.scenes import scene_named

        model = ArmModel.build(arm, scene_named(options.scene), Anatomy(), options.seed)
        if options.arm == "mujoco":
            return SimulatedBody(MujocoPhysics(model), options.seed)
        from dep_controller.sim.gazebo.physics import GazeboPhysics

        partition = f"dep_{place.domain_id()}{namespace}".rstrip("/")
        physics = GazeboPhysics(model, 1 / options.rate, partition, gui=options.gui)
        return SimulatedBody(physics, options.seed)
    if options.arm in HARDWARE:
        from dep_controller.nodes.hardware import open_hardware

        return open_hardware(options, arm, namespace)
    if ":" in options.arm:
        from dep_controller.arm.own_body import open_own_body

        return open_own_body(options.arm, arm, options.port)
    raise DepError(f"arm: {options.arm!r} runs without a bridge")
