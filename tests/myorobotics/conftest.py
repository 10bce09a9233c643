from contextlib import ExitStack

import pytest
from support.workshop import Workshop, physical_arm


@pytest.fixture(autouse=True)
def _own_homings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def workshop():
    """Opens workshops. Unless told otherwise they have three muscles tied to a wall: quick."""
    with ExitStack() as stack:

        def open_one(arm=None, **options):
            return stack.enter_context(
                Workshop(arm or physical_arm(muscles=["a", "b", "c"]), **options)
            )

        yield open_one
