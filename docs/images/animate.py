"""Films the live page for the README: `python docs/images/animate.py docs/images/live.webp`."""

import io
import re
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image, ImageDraw

TESTS = Path(__file__).parents[2] / "tests"
sys.path += [str(TESTS), str(TESTS / "view")]

from browser import browser_page, paint  # noqa: E402
from support.graph import running_graph  # noqa: E402

FRAME_TIME = 0.08  # s
GUIDED, UNSEEN, ALONE = 8.0, 3.2, 4.4  # s; the film leaves out the middle of the guidance.
CATCH_UP = 0.4  # s for the page to show a step
WIDTH, QUALITY = 900, 45


def film(running):
    simulation, client = running.simulation(), running.client
    running.wait(lambda: "The live page is at" in running.log)
    kappa = client.setting("kappa")
    client.configure(kappa=0.0)
    with browser_page() as page:
        page.goto(re.search(r"http://\S+", running.log)[0])
        page.wait_for_selector("#dep-weights")

        def frames(seconds, caption):
            for _ in range(round(seconds / FRAME_TIME)):
                simulation.run(FRAME_TIME)
                time.sleep(CATCH_UP)
                frame = Image.open(io.BytesIO(paint(page))).convert("RGB")
                place = (0.53 * frame.width, 0.95 * frame.height)
                ImageDraw.Draw(frame).text(place, caption, "black", anchor="mm", font_size=30)
                yield frame

        def skip(seconds):
            for _ in range(round(seconds / 0.2)):
                simulation.run(0.2)
                time.sleep(0.1)

        skip(8.0)
        client.trigger("dep/reset")
        client.configure(kappa=kappa)
        page.get_by_role("button", name="Lead the hand").click()
        page.get_by_text("leading the hand").wait_for()
        yield from frames((GUIDED - UNSEEN) * 0.75, "A person leads the hand...")
        skip(UNSEEN)
        yield from frames((GUIDED - UNSEEN) * 0.25, "A person leads the hand...")
        yield from frames(ALONE, "...lets go, and the arm carries on")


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
