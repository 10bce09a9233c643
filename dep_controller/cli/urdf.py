"""`dep urdf`."""

import click

from dep_controller.cli.root import dep


@dep.command()
@click.option("--scene", default="table", show_default=True, help="What the arm has around it.")
def urdf(scene: str) -> None:
    """Print the simulated arm's URDF, for robot_state_publisher and viewers."""
    from dep_controller.arm.arm_file import ArmFile
    from dep_controller.sim.anatomy import Anatomy
    from dep_controller.sim.model import ArmModel
    from dep_controller.sim.scenes import scene_named
    from dep_controller.sim.skeleton import Skeleton
    from dep_controller.sim.urdf import urdf

    arm = ArmModel.build(ArmFile(), scene_named(scene), Anatomy(), seed=0)
    click.echo(urdf(Skeleton(arm.model)), nl=False)
