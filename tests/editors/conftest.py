"""Real editors. They need `nvim`, `code-server` and `chromium` on PATH, the built extension, and a Python with jaxlib.

npm --prefix editors/vscode run build && HLO_LSP_JAX_PYTHON=PYTHON pytest tests/editors
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, nullcontext

import pytest
from playwright.sync_api import sync_playwright

from tests.editors.vscode import PATIENCE_MS, VSCode
from tests.support.paths import ROOT

VSIX = ROOT / "editors" / "vscode" / "hlo-lsp.vsix"
SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "files.hotExit": "off",
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "workbench.colorTheme": f"Default {os.environ.get('HLO_LSP_THEME', 'Dark')} Modern",
    "workbench.editorLargeFileConfirmation": 1024,
    "workbench.quickOpen.closeOnFocusLost": False,  # A webview takes the focus whenever it is ready.
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
SERVER_FLAGS = (
    "--auth none --disable-telemetry --disable-update-check --disable-workspace-trust --disable-proxy "
    "--disable-getting-started-override --ignore-last-opened --reconnection-grace-time 3"
)
BROWSER_FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("code-server")


@pytest.fixture(scope="session")
def code_server(home):
    """The port of a VS Code that has the extension installed."""
    environment = os.environ | {"XDG_CONFIG_HOME": str(home), "XDG_DATA_HOME": str(home), "EXTENSIONS_GALLERY": "{}"}
    environment.pop("HLO_LSP_JAX_PYTHON", None)  # The tests name it in a setting.
    command = ["code-server", "--user-data-dir", home / "user", "--extensions-dir", home / "extensions"]
    subprocess.run([*command, "--install-extension", VSIX], env=environment, check=True)
    (home / "user" / "User").mkdir(parents=True, exist_ok=True)
    (home / "user" / "User" / "settings.json").write_text(json.dumps(SETTINGS))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command += ["--bind-addr", f"127.0.0.1:{port}", *SERVER_FLAGS.split()]
    # It is a shell script that does not exec, so the whole group has to be stopped.
    with subprocess.Popen(command, env=environment, start_new_session=True, stdout=subprocess.DEVNULL) as process:
        try:
            _wait_until_ready(port)
            yield port
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def _wait_until_ready(port):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(300):
        try:
            return direct.open(f"http://127.0.0.1:{port}/healthz").close()
        except OSError:
            time.sleep(0.2)
    pytest.fail("code-server did not start")


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_FLAGS.split())


@contextmanager
def _window(browser, port, folder, home):
    with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        page.set_default_timeout(PATIENCE_MS)
        yield VSCode(page, port, folder, home)


@pytest.fixture(scope="module")
def shared_window(code_server, browser, tmp_path_factory, home):
    with _window(browser, code_server, tmp_path_factory.mktemp("shared"), home) as window:
        yield window


@pytest.fixture
def vscode(request, code_server, browser, tmp_path, home):
    """Loading a window takes longer than most tests, so those that need no settings and no first start share one."""
    is_shared = request.node.get_closest_marker("shares_window")
    own = _window(browser, code_server, tmp_path, home)
    with nullcontext(request.getfixturevalue("shared_window")) if is_shared else own as window:
        yield window
        window.page.screenshot(path=tmp_path / "last.png")
        if is_shared:
            window.tidy()
