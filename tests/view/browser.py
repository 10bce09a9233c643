"""Headless Chromium, from the PATH."""

import shutil
from contextlib import contextmanager

import numpy as np

CHROMIUM = shutil.which("chromium")
LAPTOP = {"width": 1366, "height": 768}
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--disable-gpu-compositing",
    "--enable-unsafe-swiftshader",  # WebGL with no graphics card.
    "--use-angle=swiftshader",
]
# Drawing in software would take all cores. The page runs as ever, at ten frames a second,
# but its triangles are only filled in when `paint` asks.
THRIFT = """
if (location.protocol === "http:") history.replaceState(null, "", "?fixedDpr=1");
const gl = WebGL2RenderingContext.prototype;
for (const name of Object.getOwnPropertyNames(gl)) {
  if (!/^(draw(Arrays|Elements)|clear$|blitFramebuffer)/.test(name)) continue;
  const real = gl[name];
  gl[name] = function (...given) {
    if (window.painting) real.apply(this, given), window.painted = true;
  };
}
let waiting = new Map(), count = 0;
window.requestAnimationFrame = (callback) => (waiting.set(++count, callback), count);
window.cancelAnimationFrame = (id) => waiting.delete(id);
setInterval(() => {
  const due = waiting;
  waiting = new Map();
  window.painting = window.painted === false;
  due.forEach((callback) => callback(performance.now()));
  window.painting = false;
}, 100);
"""


@contextmanager
def browser_page(viewport=LAPTOP):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        try:
            page = browser.new_context(viewport=viewport).new_page()
            page.set_default_timeout(60_000)
            page.add_init_script(THRIFT)
            yield page
        finally:
            browser.close()


def paint(page):
    """A PNG of the page, with the 3D view drawn."""
    page.add_style_tag(content=".mantine-Notification-root { display: none }")  # About the GPU.
    page.evaluate("window.painted = false")
    page.wait_for_function("window.painted", polling=50)
    return page.screenshot()


def pixel_of(page, point):
    """Where a point of the world shows, from the camera's first position."""
    from dep_controller.view.stage import CAMERA, FIELD_OF_VIEW, FOCUS

    box = page.locator("canvas[data-engine]").bounding_box()
    ahead = np.subtract(FOCUS, CAMERA)
    right = np.cross(ahead, (0, 0, 1))
    axes = np.array([v / np.linalg.norm(v) for v in (right, np.cross(ahead, right), ahead)])
    x, y, depth = axes @ np.subtract(point, CAMERA)
    scale = box["height"] / 2 / np.tan(FIELD_OF_VIEW / 2) / depth
    return box["x"] + box["width"] / 2 + scale * x, box["y"] + box["height"] / 2 + scale * y
