"""The page, in real Chromium, against the real server."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from harness import PATIENCE_S, wait_for

from offroad_perception.console.plan_view import plan_view
from offroad_perception.video.link.settings import Wish

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=1000 * PATIENCE_S)
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")

MARKUP = "<img src=x onerror=alert(1)>"
STATUS = {
    "stale": "",
    "age_s": 0.05,
    "latency_s": 0.04,
    "clocks_compared": True,
    "frame_rate": 30,
    "bitrate": 930_000,
    "loss": 0.052,
    "cap": 1_000_000,
    "map_age_s": 0.1,
    "nodes": [["camera", 0, "running"], ["overlay", 2, MARKUP]],
    "warning": "",
    "style": "flat",
    "legend": [["smooth_trail", 196, 178, 150], [MARKUP, 0, 0, 0]],
}
PIXEL = "id => [...document.getElementById(id).getContext('2d').getImageData(180, 100, 1, 1).data]"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic"]
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def feed(server):
    """Keeps posting whatever it holds."""
    held = {"picture": np.full((180, 320, 3), (0, 200, 0), np.uint8), "status": STATUS}
    stop = threading.Event()

    def post():
        while not stop.wait(0.05):
            for name, each in list(held.items()):
                getattr(server.board, f"post_{name}")(each)

    threading.Thread(target=post).start()
    server.board.draw_map = lambda: plan_view(np.full((300, 300), 100, np.int8), 0.1, 5, 15, 0)
    yield held
    stop.set()


@pytest.fixture
def page(browser, server, feed):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda each: each.url.startswith("http://127.0.0.1") or errors.append(each))
    page.goto(server.url)
    expect(page.locator("#banner")).to_be_hidden()
    yield page
    page.close()
    assert not errors


def test_shows_the_picture_the_figures_and_the_map_and_keeps_text_as_text(page):
    assert page.evaluate(PIXEL, "picture") == pytest.approx([0, 200, 0, 255], abs=3)
    wait_for(lambda: page.evaluate(PIXEL, "costs") == [235, 50, 60, 255])
    expect(page.locator("#bitrate")).to_contain_text("930")
    expect(page.locator("#loss")).to_contain_text("5.2")
    expect(page.locator("#nodes li")).to_have_text(["camera", f"overlay: {MARKUP}"])
    expect(page.locator("#legend li")).to_have_text(["smooth trail", MARKUP])
    expect(page.locator("[aria-pressed=true]")).to_have_text(["Flat", "1M"])

    for width, height in ((1366, 768), (1024, 768), (768, 1024)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.locator("#screen").bounding_box()["width"] > 0.7 * width
        for part in ("#screen", "#bitrates", "#figures", "#map", "#nodes"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_the_banner_says_which_part_has_fallen_silent(page, feed):
    cause = page.locator("#cause")
    feed["status"] = STATUS | {"stale": "the camera is frozen", "age_s": 2}
    expect(cause).to_have_text("the camera is frozen")
    expect(page.locator("#banner")).to_contain_text("STALE")

    feed["status"] = STATUS | {"warning": "The model has stopped"}
    expect(page.get_by_text("The model has stopped")).to_be_visible()

    del feed["picture"]
    expect(cause).to_have_text("pictures are not reaching this page")
    del feed["status"]
    expect(cause).to_have_text("the receiver is silent")
    page.route("**/*", lambda route: None)  # never answered, as when a cable is pulled
    expect(cause).to_have_text("this page has lost the console")
    expect(page.locator("#banner")).to_be_visible()


def test_the_controls_and_the_key_for_the_camera(page, feed, wishes):
    expect(page.locator("#styles [aria-pressed=true]")).to_have_text("Flat")
    page.keyboard.press("c")
    wait_for(lambda: wishes == [Wish(style="camera")])
    feed["status"] = STATUS | {"style": "camera"}
    expect(page.locator("#styles [aria-pressed=true]")).to_contain_text("Camera")
    page.keyboard.press("c")
    wait_for(lambda: wishes[1:] == [Wish(style="flat")])
    page.get_by_text("500k").click()
    wait_for(lambda: wishes[2:] == [Wish(bitrate=500_000)])
    expect(page.locator("#notice")).to_have_text("the robot did not answer")


class _OtherSite(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()


def test_another_page_can_neither_read_nor_steer_nor_frame_it(browser, server, feed, wishes):
    attempts = """async url => {
        const [headers, body] = [{"X-Console-Key": "#"}, '{"style": "semantic"}'];
        const [image, frame] = [new Image(), document.createElement("iframe")];
        [image.src, frame.src] = [url + "picture?0", url];
        await new Promise(loaded => { frame.onload = loaded; document.body.append(frame); });
        const results = await Promise.allSettled([
            image.decode(),
            fetch(url + "status"),
            fetch(url + "status", {headers}),
            fetch(url + "wish", {method: "POST", body, headers}),
            fetch(url + "wish", {method: "POST", body, headers, mode: "no-cors"}),
        ]);
        return results.map(each => each.status);
    }"""
    with ThreadingHTTPServer(("127.0.0.1", 0), _OtherSite) as site, browser.new_page() as page:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        assert page.evaluate(attempts, server.url) == ["rejected"] * 5
        assert not page.frames[1].locator("#screen").count()
        page.close()
        site.shutdown()
    assert not wishes and not server.board.watched
