"""What a person does in VS Code."""

import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import TimeoutError as TimedOut
from playwright.sync_api import expect

from tests.support.paths import EXAMPLES

PATIENCE_MS = int(os.environ.get("HLO_LSP_PATIENCE_MS", 90_000))
ASK_AGAIN_MS = 5000
_SHOWS_AFTER_A_LINE = """([text, line]) => [...document.querySelectorAll(".view-line span")].some(
    span => getComputedStyle(span, "::after").content.includes(text)
        && span.closest(".view-line").textContent.includes(line))"""
expect.set_options(timeout=PATIENCE_MS)


class VSCode:
    def __init__(self, page, port, folder, home):
        self.page, self.port, self.folder, self.home = page, port, folder, home
        self.squiggles = page.locator(".monaco-editor .squiggly-error")
        self.text = page.locator(".editor-instance .view-lines").first
        self.status = page.locator('[id="hlo-lsp.hlo-lsp.status"]')
        self.problems = page.locator('[id="status.problems"]')
        self.suggestions = page.locator(".suggest-widget.visible")
        self.notification = page.locator(".notification-list-item")

    def open(self, name, text=None):
        if text is not None:
            (self.folder / name).write_text(text)
        if self.page.url == "about:blank":
            self._load(name)
        else:
            self.press("Control+p")
            self.pick(str(self.folder / name), name)
            self.expect_editor(name)

    def _load(self, name):
        payload = json.dumps([["openFile", f"vscode-remote://127.0.0.1:{self.port}{self.folder / name}"]])
        self.page.goto(f"http://127.0.0.1:{self.port}/?" + urlencode({"folder": self.folder, "payload": payload}))
        # The text shows before extensions have added their languages and commands.
        self.page.wait_for_function("() => performance.getEntriesByName('code/didLoadExtensions').length")
        self.page.locator(".monaco-editor .view-line").first.click()

    def tidy(self):
        """Closes all editors without saving, so that the next test can use this window."""
        self.press("Escape")
        discard = self.page.get_by_role("button", name="Don't Save")
        self.page.add_locator_handler(discard, lambda: discard.click())
        while number := (tabs := self.page.locator(".tabs-container .tab")).count():
            tabs.last.click(button="middle")
            expect(tabs).to_have_count(number - 1)
        self.page.remove_locator_handler(discard)
        self.run("Notifications: Clear All Notifications")
        self.expect_errors(0)

    def hide_sidebar(self):
        if self.page.locator(".part.sidebar").is_visible():
            self.press("Control+b")

    def configure(self, settings):
        """Writes the workspace's settings."""
        (self.folder / ".vscode").mkdir(exist_ok=True)
        (self.folder / ".vscode" / "settings.json").write_text(json.dumps(settings))

    def switch_to(self, name):
        self.press("Control+p")
        self.pick(name)
        self.expect_editor(name)

    def paste(self, text):
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.press("Control+v")

    @property
    def view(self):
        """Returns the page of the one webview that is open."""
        return self.page.frame_locator("iframe.webview").frame_locator("#active-frame")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def pick(self, text, entry=None):
        """Types into the open quick pick, and takes the entry."""
        field = self.page.locator(".quick-input-box input")
        field.fill(text)
        self.page.locator(".quick-input-list .monaco-list-row.focused", has_text=entry or text).wait_for()
        field.press("Enter")

    def run(self, command):
        """The palette lists the commands of the moment at which it opens, so this may open it again."""
        field = self.page.locator(".quick-input-box input")

        def ask():
            self.press("F1")
            field.fill(f">{command}")

        def ask_again():
            self.press("Escape")
            ask()

        ask()
        self._retry(self.page.locator(".quick-input-list .monaco-list-row.focused", has_text=command), ask_again)
        field.press("Enter")

    def go_to(self, line, column):
        self.press("Control+g")
        self.pick(f":{line}:{column}", str(line))
        self.expect_cursor(line, column)

    def type_until_offered(self, text, entry):
        """Types key by key. A late answer for an earlier word closes the list, so the last key may be typed again."""
        self.page.keyboard.type(text)
        offered = self.suggestions.locator(".monaco-list-row.focused", has_text=entry)
        self._retry(offered, lambda: self.press("Backspace", text[-1]))

    def finish_word(self, text):
        """Types the rest of a word into an open list, which then has to close."""
        self.page.keyboard.type(text)
        expect(self.suggestions).to_have_count(0)

    def quick_fix(self, entry):
        """VS Code drops the request when diagnostics arrive or its light bulb refreshes, so this may ask again."""
        offered = self.page.locator(".action-widget .monaco-list-row.focused")
        self.press("Control+.")
        self._retry(offered, lambda: self.press("Control+."))
        expect(offered).to_contain_text(entry)
        self.press("Enter")

    def _retry(self, wanted, ask_again):
        for _ in range(PATIENCE_MS // ASK_AGAIN_MS):
            with suppress(TimedOut):
                return wanted.wait_for(timeout=ASK_AGAIN_MS)
            ask_again()
        return expect(wanted).to_be_visible()

    def hover(self):
        self.press("Control+k", "Control+i")
        return self.page.locator(".monaco-hover:not(.hidden)").first

    def expect_editor(self, name):
        """A tab has its title before the file is read. Until then keys are lost, and the palette lacks our commands."""
        expect(self.page.locator(f'.editor-instance .monaco-editor.focused[data-uri*="{name}"]')).to_be_visible()

    def expect_cursor(self, line, column):
        expect(self.page.locator('[id="status.editor.selection"]')).to_contain_text(f"Ln {line}, Col {column}")

    def expect_errors(self, count):
        label = re.compile(rf"Errors: {count}\b" if count else "No Problems")
        expect(self.problems).to_have_attribute("aria-label", label)

    def expect_infos(self, count):
        expect(self.problems).to_have_attribute("aria-label", re.compile(rf"Infos: {count}\b"))

    def line(self, text):
        return self.text.locator(".view-line", has_text=text)

    def expect_text(self, text):
        expect(self.text).to_contain_text(text)

    def expect_after_a_line(self, text, line=""):
        self.page.wait_for_function(_SHOWS_AFTER_A_LINE, arg=[text, line])

    def screenshot(self, name, **size):
        """Takes one of the manual's pictures, if HLO_LSP_SCREENSHOTS names a folder for them."""
        if folder := os.environ.get("HLO_LSP_SCREENSHOTS"):
            self.page.wait_for_timeout(1500)
            box = self.page.locator(".part.editor").bounding_box()
            self.page.screenshot(path=Path(folder) / name, clip=box | size)


def open_example(vscode, name="neighbours.hlo"):
    for example in EXAMPLES.glob("neighbours.*"):
        shutil.copy(example, vscode.folder)
    vscode.configure({"editor.fontSize": 12, "hlo.operandShapeHints": False})
    vscode.open(name)
    vscode.hide_sidebar()
