"""JupyterLab on loopback, and headless Chromium looking at it."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import skgrf

PATIENCE = 240  # seconds, since a first import compiles on a busy machine
# Neither the server nor the browser has any business beyond this machine.
SERVER_OPTIONS = [
    "--ip=127.0.0.1",
    "--port=0",
    "--no-browser",
    "--allow-root",
    "--expose-app-in-browser",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
]
BROWSER_OPTIONS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextlib.contextmanager
def serve(folder):
    """Run JupyterLab in `folder`, apart from the user's settings; yield its address."""
    home, token = folder / ".jupyter", secrets.token_hex()
    settings = home / "config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    quiet = {"fetchNews": "false", "checkForUpdates": False}
    (settings / "notification.jupyterlab-settings").write_text(json.dumps(quiet))
    environment = os.environ | {
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "JUPYTER_TOKEN": token,
        "IPYTHONDIR": str(home / "ipython"),
        "PYTHONPATH": str(Path(skgrf.__file__).parents[1]),
    }
    command = [sys.executable, "-m", "jupyterlab", *SERVER_OPTIONS]
    with open(home / "log", "w") as log:
        server = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=log, stderr=log
        )
    try:
        yield f"http://127.0.0.1:{_wait_for_port(server, home)}", token
    finally:
        server.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(30)
        server.kill()  # it hangs if it is stopped while a kernel starts
        server.wait()


def _wait_for_port(server, home):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for file in home.glob("runtime/jpserver-*.json"):
            with contextlib.suppress(ValueError):  # half written
                return json.loads(file.read_text())["port"]
        time.sleep(0.1)
    raise RuntimeError((home / "log").read_text())


class Notebook:
    """An open notebook of one cell, which shows a widget."""

    def __init__(self, page, folder, address, name):
        cell = {"cell_type": "code", "id": "a", "source": "", "metadata": {}}
        kernel = {"name": "python3", "display_name": "Python 3"}
        notebook = {
            "cells": [cell | {"outputs": [], "execution_count": None}],
            "metadata": {"kernelspec": kernel},
            "nbformat": 4,
            "nbformat_minor": 5,
        }
        (folder / f"{name}.ipynb").write_text(json.dumps(notebook))
        self.page, self.widget = page, page.locator(".skgrf-labeling")
        self.cell = page.locator(".jp-CodeCell").first
        place = f"doc/workspaces/{name}/tree/{name}.ipynb"
        page.goto(f"{address[0]}/{place}?token={address[1]}")
        self._wait_for_kernel()

    def _wait_for_kernel(self):
        context = "window.jupyterapp?.shell.currentWidget?.sessionContext"
        self.page.wait_for_function(f"{context}?.session?.kernel?.status === 'idle'")

    def execute(self, source):
        """Make `source` the cell's code, and run it."""
        self._wait_for_kernel()
        cell = "jupyterapp.shell.currentWidget.content.widgets[0].model.sharedModel"
        self.page.evaluate(f"source => {cell}.setSource(source)", source)
        self.page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")

    def run(self, source):
        """Run code that shows a widget, and give that the keys."""
        self.execute(source)
        self.find("title").click()

    def execute_aside(self, source):
        """Run code as another cell would."""
        kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        reply = self.page.evaluate(
            f"code => {kernel}.requestExecute({{code}}).done", source
        )
        assert reply["content"]["status"] == "ok", reply["content"]

    def restart_kernel(self):
        self.page.evaluate(
            "jupyterapp.commands.execute('notebook:clear-all-cell-outputs')"
        )
        self.page.evaluate(
            "jupyterapp.shell.currentWidget.sessionContext.restartKernel()"
        )

    def kill_kernel(self):
        """End the kernel with no chance to tidy up, and wait for the next one."""
        self.page.evaluate(
            "jupyterapp.commands.execute('notebook:clear-all-cell-outputs')"
        )
        kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        code = "import os; os.kill(os.getpid(), 9)"
        self.page.evaluate(f"code => void {kernel}.requestExecute({{code}})", code)
        self.page.locator(".jp-Dialog", has_text="died").locator(
            ".jp-mod-accept"
        ).click()

    def find(self, name):
        return self.widget.locator(f".skgrf-{name}")

    def button(self, name):
        label = self.page.locator(".skgrf-name").and_(
            self.page.get_by_text(name, exact=True)
        )
        return self.widget.get_by_role("button").filter(has=label)
