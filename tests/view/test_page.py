"""The page in a real browser, on a real graph. Time is stepped, so a slow machine is no matter."""

import io
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from browser import CHROMIUM, browser_page, paint, pixel_of
from PIL import Image

from dep_controller import Snapshot

pytestmark = [
    pytest.mark.ros,
    pytest.mark.slow,
    pytest.mark.timeout(900),
    pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH"),
]
MARKUP = '<img src=x onerror="window.hacked=1"> **{1+1}**'


class Visit:
    def __init__(self, running, simulation, page):
        self.running, self.simulation, self.page = running, simulation, page
        self.client = running.client

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def field(self, label):
        return self.page.locator(f"//label[.='{label}']/following::input[1]")

    def see(self, text):
        self.page.get_by_text(text).first.wait_for()

    def weights(self):
        from dep_controller.msg import Weights

        self.simulation.run(1.1)  # Any transition is over.
        return np.reshape(self.client.receive(Weights, "dep/weights").data, (9, -1))


def test_a_visit(start_graph, tmp_path):
    running = start_graph(lockstep=True, paused=True, view=True)
    running.wait(lambda: "The live page is at" in running.log)
    url = re.search(r"http://127\.0\.0\.1:\d+", running.log)[0]
    with browser_page() as page:
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(url)
        visit = Visit(running, running.simulation(), page)
        visit.see("mujoco, table, paused")
        drag_the_hand(visit)
        change_settings(visit)
        save_recall_and_blend(visit, tmp_path / "snapshots")
        stop_and_enable(visit)
        assert page.evaluate("window.hacked") is None
        assert not errors
        assert all(each.startswith((f"{url}/", "data:", f"blob:{url}/")) for each in requests)
        try_from_another_origin(page, url, tmp_path)

    running.supervisor.children["view"].kill()
    running.supervisor.children["view"].wait()
    assert len(visit.simulation.run(0.5)) == 50
    assert not running.supervisor.finished()


def drag_the_hand(visit):
    from geometry_msgs.msg import PointStamped

    from dep_controller.nodes.wire import LISTENING

    kappa = visit.client.setting("kappa")
    visit.client.configure(kappa=0.0)  # So that only the drag can move the hand.
    hand = visit.simulation.run(2.0)[-1]
    goal = hand + np.array((0.0, 0.08, 0.0))
    start, end = pixel_of(visit.page, hand), pixel_of(visit.page, goal)

    def handle_is_drawn():
        red, _, blue = Image.open(io.BytesIO(paint(visit.page))).convert("RGB").getpixel(start)
        return blue > red + 15

    visit.running.wait(handle_is_drawn)
    points = []
    node = visit.client.node
    node.create_subscription(PointStamped, "sim/guide_point", points.append, LISTENING)

    def asked():
        return np.array((points[-1].point.x, points[-1].point.y, points[-1].point.z))

    visit.page.mouse.move(*start)
    visit.page.mouse.down()
    visit.page.mouse.move(*end, steps=4)
    visit.running.wait(lambda: points and np.linalg.norm(asked() - goal) < 0.005)
    for _ in range(8):
        points.clear()
        visit.running.wait(lambda: points)
        pulled = visit.simulation.run(0.1)[-1]
    assert pulled[1] - hand[1] > 0.03
    visit.page.mouse.up()

    def let_go():
        return abs(visit.simulation.run(0.5)[-1, 1] - hand[1]) < 0.02

    visit.running.wait(let_go)
    visit.client.configure(kappa=kappa)


def change_settings(visit):
    visit.page.get_by_role("tab", name="Settings").click()
    tau = visit.client.setting("tau")
    visit.field("tau").fill("-1")
    visit.press("Apply")
    visit.see("tau: expected")
    assert visit.client.setting("tau") == tau
    visit.field("tau").fill("25e-1")
    visit.field("tau").press("Enter")
    visit.running.wait(lambda: visit.client.setting("tau") == 2.5)
    visit.page.get_by_role("tab", name="Modes").click()


def save_recall_and_blend(visit, folder):
    from dep_controller.srv import SaveSnapshot

    visit.press("Lead the hand")
    visit.see("leading the hand anticlockwise")
    visit.simulation.run(2.0)
    visit.field("Name").fill(MARKUP)
    visit.press("Save this mode")
    visit.see("cannot name a snapshot")
    visit.field("Name").fill("wipe")
    visit.field("Note").fill(MARKUP)
    visit.press("Save this mode")
    visit.see("saved 'wipe'")
    visit.see(MARKUP)
    wipe = Snapshot.load(folder / "wipe.json")
    assert wipe.note == MARKUP

    assert not np.allclose(visit.weights(), wipe.weights)
    visit.client.call(SaveSnapshot, "snapshots/save", name="other")
    visit.press("Recall")
    visit.see("recalled 'wipe'")
    assert np.array_equal(visit.weights(), wipe.weights)
    visit.see("playing wipe")

    visit.field("Blend with").click()
    visit.page.get_by_role("option", name="other").click()
    visit.press("Blend")
    visit.page.get_by_role("status").get_by_text("other").wait_for()
    both = np.stack((wipe.weights, Snapshot.load(folder / "other.json").weights)).reshape(2, -1)
    shares, misfit, *_ = np.linalg.lstsq(both.T, visit.weights().ravel(), rcond=None)
    assert shares[0] == pytest.approx(shares[1], rel=0.2)
    assert shares[0] > 0.4
    assert misfit < 0.05

    assert not visit.field("Learning").is_checked()
    visit.field("Learning").click()
    visit.running.wait(lambda: visit.client.setting("learning"))


def stop_and_enable(visit):
    def state():
        return visit.simulation.status.state

    stop = visit.page.get_by_role("button", name="STOP")
    box = stop.bounding_box()
    visit.page.mouse.click(box["x"] + 80, box["y"] - 30)  # Would fold the panel away.
    stop.click()
    visit.running.wait(lambda: state() == "holding")
    visit.see("stopped on request")
    visit.press("Enable")
    visit.running.wait(lambda: state() == "enabled")
    visit.field("Name").press("Escape")
    visit.running.wait(lambda: state() == "holding")


def try_from_another_origin(page, url, folder):
    import viser

    class Elsewhere(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=folder)

    opens = """([url, version]) => new Promise((answer) => {
        const socket = new WebSocket(url.replace("http", "ws"), `viser-v${version}`);
        socket.onopen = () => answer(true);
        socket.onerror = () => answer(false);
    })"""
    assert page.evaluate(opens, [url, viser.__version__])
    with ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}")
        assert not page.evaluate(opens, [url, viser.__version__])
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.evaluate("(url) => document.body.innerHTML = `<iframe src=${url}>`", url)
        page.close()
        other.shutdown()
