"""Windows in a real Jupyter kernel, and the live view in JupyterLab in a real browser."""

import base64
import io
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.refusal import refused
from tests.support import ROOT

PATIENCE = 90  # Seconds.
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]

SCENE = """
import ecsgl as eg
app = eg.App(size=(200, 120), background="blue")
for position, turn, color in [((0, 0, 0.5), 0, "red"), ((0.5, 0, 0), 90, "lime")]:
    paint = eg.Material(color, lit=False)
    app.world.spawn(eg.Transform(position, (0, turn, 0)), eg.Mesh.quad(), paint)
app.view.look_at((0, 0, 3))
app.view.orbit = True
"""
PLAY = """
@app.system
def count(world, dt):
    if app.input.pressed("left"):
        paint.color = "white"
    elif paint.color == (1, 1, 1, 1):
        paint.color = "black"  # A step later, with no input to prompt it.
live.close()
app.window.widget(app.step)
"""
CENTRE = """([r, g, b, width]) => [...document.querySelectorAll(".jp-Cell img")].some(image => {
    if (image.naturalWidth != width) return false;
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(image, -width / 2, -image.naturalHeight / 2);
    return context.getImageData(0, 0, 1, 1).data.join() == [r, g, b, 255].join();
})"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Jupyter's folders, apart from the user's own."""
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    return tmp_path


def test_in_a_kernel_an_app_is_headless_and_a_window_is_its_picture(home, display):
    manager, client = start_new_kernel(startup_timeout=PATIENCE)

    def value(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=PATIENCE)
        assert reply["content"]["status"] == "ok", reply["content"]
        (result,) = [one["content"] for one in messages if one["msg_type"] == "execute_result"]
        return result

    def pixels(code):
        png = base64.b64decode(value(code)["data"]["image/png"])
        return np.asarray(Image.open(io.BytesIO(png)))

    try:
        assert value(SCENE + "app.headless")["data"]["text/plain"] == "True"
        picture = pixels("app.window")
        assert picture.shape == (120, 200, 4)
        assert picture[[60, 0], 100].tolist() == [[255, 0, 0, 255], [0, 0, 255, 255]]
        assert pixels("app.view.look_at((3, 0, 0)); app.window")[60, 100, 1] == 255
        sharp = value("app.add_window((40, 30), pixel_ratio=2)")
        assert sharp["metadata"]["image/png"] == {"width": 40, "height": 30}
        assert value("eg.App(headless=False).headless")["data"]["text/plain"] == "False"
        assert [*value("window = app.window; app.close(); window")["data"]] == ["text/plain"]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@contextmanager
def jupyter_lab(home):
    """The address of a notebook on a private server, which fetches nothing from elsewhere."""
    token = secrets.token_hex(16)
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1", "--port=0"]
    command += ["--expose-app-in-browser", "--LabApp.news_url=None"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--LabApp.extension_manager=readonly", "--LanguageServerManager.autodetect=False"]
    command += ["--allow-root"] * (os.geteuid() == 0)
    with (
        (home / "server.log").open("w") as log,
        subprocess.Popen(
            command, cwd=home, env=os.environ | {"JUPYTER_TOKEN": token}, stdout=log, stderr=log
        ) as server,
    ):
        try:
            note = home / "JUPYTER_RUNTIME_DIR" / f"jpserver-{server.pid}.json"
            end = time.monotonic() + PATIENCE
            while not (note.exists() and note.read_text().endswith("}")):
                assert server.poll() is None, (home / "server.log").read_text()
                assert time.monotonic() < end
                time.sleep(0.05)
            port = json.loads(note.read_text())["port"]
            yield f"http://127.0.0.1:{port}/doc/tree/live.ipynb?token={token}"
        finally:
            server.terminate()


def test_in_a_browser_the_live_view_orbits_follows_edits_and_plays(home):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("This test needs: sudo apt-get install chromium")
    cells = [SCENE + "live = app.window.widget()\nlive", "paint.color = 'yellow'"]
    cells += ["print('away:', round(app.view.transform.position.length, 2))"]
    cells += ["app.window.size = (160, 120)", PLAY]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    cells = list(map(nbformat.v4.new_code_cell, cells))
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), home / "live.ipynb")

    with jupyter_lab(home) as address, sync_playwright() as playwright:
        sandbox = os.geteuid() != 0  # Chromium refuses to start with one as root.
        browser = playwright.chromium.launch(
            executable_path=chromium, args=QUIET, chromium_sandbox=sandbox
        )
        page = browser.new_page(viewport={"width": 1000, "height": 1100})
        page.set_default_timeout(1000 * PATIENCE)
        page.goto(address)
        page.wait_for_function(
            """window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel
                ?.connectionStatus == "connected" """
        )

        def run_cell(index):
            page.evaluate(
                """index => {
                    jupyterapp.shell.currentWidget.content.activeCellIndex = index;
                    return jupyterapp.commands.execute("notebook:run-cell");
                }""",
                index,
            )

        def await_centre(*rgb, width=200):
            page.wait_for_function(CENTRE, arg=[*rgb, width], polling=50)

        run_cell(0)
        await_centre(255, 0, 0)
        box = (image := page.locator(".jp-OutputArea img").last).bounding_box()
        x, y = box["x"] + 190, box["y"] + 60
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x - 180, y, steps=3)  # 72 degrees, which brings the other face round.
        page.mouse.up()
        await_centre(0, 255, 0)
        page.mouse.wheel(0, -100)
        run_cell(1)
        await_centre(255, 255, 0)
        run_cell(2)
        expect(page.locator(".jp-OutputArea-output", has_text="away:")).to_have_text("away: 2.64")
        run_cell(3)
        await_centre(255, 255, 0, width=160)
        run_cell(4)
        expect(page.locator(".jp-Cell").last.locator("img")).to_be_visible(timeout=1000 * PATIENCE)
        await_centre(255, 255, 0, width=160)
        box = image.bounding_box()
        page.mouse.click(box["x"] + 20, box["y"] + 20)
        page.keyboard.press("ArrowLeft")
        await_centre(0, 0, 0, width=160)
        assert "Traceback" not in page.inner_text(".jp-Notebook")


def test_a_widget_outside_a_kernel_is_refused(app):
    with refused(RuntimeError, "Jupyter kernel"):
        app.window.widget()
    with refused(TypeError, "app.step"):
        app.window.widget(True)
