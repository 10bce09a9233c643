"""A user's own `Body` class, named as FILE.py:CLASS or MODULE:CLASS."""

import inspect
import sys
import time
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Body
from dep_controller.errors import DepError, unknown
from dep_controller.files import blame

_MAX_AGE = 5.0  # s


def open_own_body(name: str, arm: ArmFile, port: str) -> Body:
    """Call `CLASS(arm, port)`, and check that the body has the arm file's muscles."""
    source, _, class_name = name.rpartition(":")
    with blame(source):
        classes = {
            key: kind
            for key, kind in vars(_load(source)).items()
            if isinstance(kind, type) and issubclass(kind, Body) and kind is not Body
        }
        if class_name not in classes:
            raise unknown("subclass of Body", class_name, classes)
        kind: type = classes[class_name]
        if inspect.isabstract(kind):
            raise DepError(f"{class_name} must define both read and write")
        try:
            inspect.signature(kind).bind(arm, port)
        except TypeError:
            raise DepError(f"{class_name} must take the arguments (arm, port)") from None
        body: Body = kind(arm, port)
        try:
            _check_reading(body, len(arm.muscles))
        except BaseException:
            body.close()
            raise
    return body


def _load(source: str) -> ModuleType:
    """Other errors in the user's code keep their traceback, which its author needs."""
    try:
        if not source.endswith(".py"):
            return import_module(source)
        path = Path(source).expanduser().absolute()
        spec = spec_from_file_location(f"own_body_{path.stem}", path)
        assert spec is not None
        assert spec.loader is not None
        sys.path.append(str(path.parent))  # It may import the files beside it.
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)
    except (ImportError, SyntaxError) as error:
        raise DepError(str(error)) from error
    return module


def _check_reading(body: Body, muscles: int) -> None:
    reading = body.read()
    for field in ("lengths", "tensions", "springs"):
        values = getattr(reading, field, None)
        if not isinstance(values, np.ndarray) or values.shape != (muscles,):
            raise DepError(
                f"read() must give a Reading whose {field} are a NumPy array of {muscles} values, "
                "one for each muscle of the arm file"
            )
    if not abs(reading.time - time.monotonic()) < _MAX_AGE:
        raise DepError("read() must time its Reading by time.monotonic()")
