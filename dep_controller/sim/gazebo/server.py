"""Gazebo's server, stepping at the bridge's orders while its own controls stay alive."""

import tempfile
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from dep_controller.sim.gazebo import bindings
from dep_controller.sim.gazebo.protocol import WORLD_NAME, Advance, Report, Rewind, Rigging
from dep_controller.sim.gazebo.reset_watch import ResetWatch
from dep_controller.sim.gazebo.tendons import Tendons
from dep_controller.sim.gazebo.window import Window

_IDLE_WAIT = 0.02  # s between two turns of a paused server
_WorldControl = bindings.message("world_control", "WorldControl")
_Boolean = bindings.message("boolean", "Boolean")


class Server:
    """Lives in the callback before each of Gazebo's turns.

    A turn that is not paused cannot be called off, so it waits there for an order. A paused
    one must go on, or Gazebo would not hear its window and its services.
    """

    def __init__(self, bridge: Connection, rigging: Rigging, *, gui: bool) -> None:
        self._bridge, self._rigging = bridge, rigging
        self._node = bindings.transport.Node()
        self._window = Window(rigging) if gui else None
        self._tendons: Tendons | None = None
        self._steps = self._steps_left = self._orders = self._rewinds = 0
        self._step = 0.0
        self._rewinding = self._then_pause = False
        self._reported: tuple[int, bool, int] | None = None

    def run(self, world: str) -> None:
        """Returns only if a signal or a service stops Gazebo."""
        watch = None if hasattr(bindings.sim.TestFixture, "on_reset") else ResetWatch(self._turn)
        while True:
            with tempfile.NamedTemporaryFile("w", suffix=".sdf") as self._file:
                print(world, file=self._file, flush=True)
                fixture = bindings.sim.TestFixture(self._file.name)
                fixture.on_pre_update(watch or self._turn)
                fixture.finalize()
                paused = watch.paused if watch else True
                fixture.server().run(True, 0, paused)  # Blocking, and without end.
                del fixture
            if not (watch and watch.stopped_server):
                return
            self._steps, watch.stopped_server = -1, False

    def _turn(self, info: Any, ecm: Any) -> None:
        paused = info.paused
        rewound = info.iterations - (not paused) != self._steps or self._rewinding
        if self._tendons is None or rewound:
            if not self._attach(ecm):
                return
        else:
            self._tendons.sense(ecm)
        assert self._tendons is not None
        if not paused:
            self._step = info.dt.total_seconds()

        if not self._steps_left:
            self._take_order(self._tendons, paused=paused)
        elif paused:  # In the middle of an order: finish that first.
            self._then_pause = True
        if self._rewinding:
            self._control(pause=True, reset={"all": True})
        elif not paused:
            self._tendons.act(ecm, self._winch_speeds, self._hand_force, self._step)
            self._steps += 1
            self._steps_left -= 1
            if self._then_pause and not self._steps_left:
                self._control(pause=True)
        elif self._steps_left:
            self._control(pause=False)

    def _attach(self, ecm: Any) -> bool:
        """Start afresh, which also drops the order in hand. False while the world still loads."""
        world = bindings.sim.World(bindings.sim.world_entity(ecm))
        entity = world.model_by_name(ecm, self._rigging.model)
        if entity == bindings.sim.K_NULL_ENTITY:
            if self._tendons is not None:
                raise RuntimeError("the arm was removed from the world")
            return False
        self._file.close()  # Loaded. Nothing is left behind now, however the process ends.
        self._rewinds += self._tendons is not None and not self._rewinding
        self._steps, self._steps_left, self._rewinding = 0, 0, False
        self._tendons = Tendons(self._rigging, bindings.sim.Model(entity), ecm)
        if self._window:
            self._window.tendons = self._tendons
        return True

    def _take_order(self, tendons: Tendons, *, paused: bool) -> None:
        news = (self._orders, paused, self._rewinds)
        if news != self._reported:
            self._reported = news
            lengths, tensions, hand = (
                values.tolist() for values in (tendons.lengths, tendons.tensions, tendons.hand)
            )
            self._bridge.send(Report(*news, self._step, lengths, tensions, hand, tendons.positions))
        if paused and not self._bridge.poll(_IDLE_WAIT):
            return
        order: Advance | Rewind = self._bridge.recv()
        self._orders += 1
        if isinstance(order, Rewind):
            self._rewinding = True
        else:
            self._steps_left, self._then_pause = order.steps, order.then_pause
            self._winch_speeds = np.array(order.winch_speeds)
            self._hand_force = np.array(order.hand_force)

    def _control(self, **request: object) -> None:
        """Within one process the request is queued at once, and holds from the next turn on."""
        service = f"/world/{WORLD_NAME}/control"
        self._node.request(service, _WorldControl(**request), _WorldControl, _Boolean, 1000)
