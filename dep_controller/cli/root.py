"""The `dep` group, and what its commands share."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from dep_controller.cli import INTERRUPTED
from dep_controller.errors import DepError
from dep_controller.nodes.place import NO_ROS

if TYPE_CHECKING:
    from dep_controller.nodes.client import Client

F = TypeVar("F", bound=Callable[..., Any])


class _Root(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for argument in args:  # Such bytes could be neither stored, nor sent, nor printed.
            if any("\ud800" <= character <= "\udfff" for character in argument):
                raise click.ClickException(f"the argument {argument!r} is not valid UTF-8")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DepError as error:
            raise click.ClickException(str(error)) from error
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)


@click.group(cls=_Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dep_controller")
def dep() -> None:
    """Let a tendon-driven arm find its own rhythms. Start with `dep demo`."""


def graph_options(command: F) -> F:
    """The options that say which running graph is meant."""
    namespace = click.option("--namespace", default="/", help="The namespace of the nodes.")
    network = click.option(
        "--network",
        type=click.Choice(["localhost", "subnet"]),
        default="localhost",
        help="Look on this machine only, or on the whole subnet.",
    )
    return namespace(network(command))


def require_ros() -> None:
    """Say how to get ROS if it is missing."""
    try:
        import dep_controller.nodes.client
        import dep_controller.srv  # noqa: F401
    except ImportError as error:
        raise DepError(NO_ROS.format(error)) from error


def connect(namespace: str, network: str) -> "Client":
    """A client of the running graph."""
    require_ros()
    from dep_controller.nodes.client import Client

    return Client(namespace, network)


def printable(text: str) -> str:
    """Text from a file, with nothing left in it that a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
