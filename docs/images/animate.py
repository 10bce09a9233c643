"""Films the live page for the README: `python docs/images/animate.py docs/images/live.webp`."""

import io
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

TESTS = Path(__file__).parents[2] / "tests"
sys.path += [str(TESTS), str(TESTS / "view")]

from browser import browser_page, paint, pixel_of  # noqa: E402
from support.graph import running_graph  # noqa: E402

from dep_controller.sim.guide import AMPLITUDE, FREQUENCY  # noqa: E402

STEP, FRAME_TIME = 0.04, 0.08  # s between moves of the mouse, and between frames
GUIDED, ALONE = 8.0, 3.6  # s
CUT = (3.0, 7.0)  # s; the film leaves out the middle of the guidance.
CATCH_UP = 0.4  # s for the page and the graph to hear of each other
WIDTH, QUALITY = 900, 45


def film(running):
    """The mouse drags the hand in circles. All else is the rule's doing."""
    simulation, client = running.simulation(), running.client
    running.wait(lambda: "The live page is at" in running.log)
    kappa = client.setting("kappa")
    client.configure(kappa=0.0)
    with browser_page() as page:
        page.goto(re.search(r"http://\S+", running.log)[0])
        page.wait_for_selector("#dep-weights")
        for _ in range(40):
            home = simulation.run(0.2)[-1]
            time.sleep(0.1)
        client.trigger("dep/reset")
        client.configure(kappa=kappa)
        paint(page)
        page.mouse.move(*pixel_of(page, home))
        page.mouse.down()
        for step in range(1, round((GUIDED + ALONE) / STEP)):
            now = step * STEP
            if now < GUIDED:
                offset = AMPLITUDE * min(2 * now, 1) * np.exp(2j * np.pi * FREQUENCY * now)
                page.mouse.move(*pixel_of(page, home + np.array((offset.real, offset.imag, 0))))
            else:
                page.mouse.up()
            time.sleep(CATCH_UP)
            if step % round(FRAME_TIME / STEP) == 0 and not CUT[0] < now < CUT[1]:
                yield frame(
                    page, "Drag the hand..." if now < GUIDED else "...let go: it carries on"
                )
            simulation.run(STEP)


def frame(page, caption):
    image = Image.open(io.BytesIO(paint(page))).convert("RGB")
    place = (0.53 * image.width, 0.95 * image.height)
    ImageDraw.Draw(image).text(place, caption, "black", anchor="mm", font_size=32)
    return image


def save(frames, path):
    first, *rest = (f.resize((WIDTH, WIDTH * f.height // f.width), Image.LANCZOS) for f in frames)
    timing = {"duration": round(1000 * FRAME_TIME), "loop": 0}
    first.save(path, save_all=True, append_images=rest, quality=QUALITY, **timing)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        running_graph(Path(folder), view=True, lockstep=True, paused=True, namespace="film") as run,
    ):
        save(film(run), sys.argv[1])
