"""Open as HLO, Compile and Reduce. They need a Python with jaxlib in HLO_LSP_JAX_PYTHON, which VS Code itself does not get to see."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support import generated
from tests.support.paths import ROOT

DATA = ROOT / "tests" / "with_jax" / "data"


@pytest.fixture(scope="class")
def jax_python(home):
    settings = home / "user" / "Machine" / "settings.json"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(json.dumps({"hlo.jaxPython": os.environ["HLO_LSP_JAX_PYTHON"]}))
    yield
    settings.unlink()


def test_a_workspace_cannot_name_the_python(vscode):
    vscode.configure({"hlo.jaxPython": os.environ["HLO_LSP_JAX_PYTHON"]})
    vscode.open("step.mlir", (DATA / "step.mlir").read_text())
    vscode.run("HLO: Open as HLO")
    expect(vscode.notification).to_contain_text("needs jaxlib")


@pytest.mark.shares_window
@pytest.mark.usefixtures("jax_python")
class TestWithJax:
    def test_stablehlo_opens_read_only_with_hover_navigation_and_the_views(self, vscode):
        source = (DATA / "step.mlir").read_text()
        vscode.open("step.mlir", source)
        vscode.page.get_by_role("button", name="Open as HLO").click()
        vscode.expect_editor("step.mlir.hlo")
        vscode.expect_text("HloModule jit_loss")

        vscode.press("Control+f")
        vscode.page.keyboard.insert_text("tanh(%")
        vscode.press("Escape", "ArrowRight")
        expect(vscode.hover()).to_contain_text("f32[256,1024]")
        vscode.press("Escape", "F12")
        expect(vscode.page.locator('[id="status.editor.selection"]')).to_contain_text(re.compile(r"Col 3\b"))
        vscode.press("x")
        expect(vscode.page.locator(".monaco-editor-overlaymessage")).to_contain_text("read-only")

        vscode.run("HLO: Show Memory and Cost")
        expect(vscode.view.locator("body")).to_contain_text("941M FLOPs")
        vscode.view.get_by_role("button", name="%x.1").first.click()
        vscode.expect_editor("step.mlir.hlo")
        assert [path.name for path in vscode.folder.glob("step.mlir*")] == ["step.mlir"]
        assert (vscode.folder / "step.mlir").read_text() == source

    @pytest.mark.parametrize("way", ["explorer", "palette"])
    def test_a_binary_file_opens_too(self, way, vscode):
        shutil.copy(DATA / "step.hlo.pb", vscode.folder)
        vscode.open("notes.txt", "notes")
        entry = vscode.page.get_by_role("treeitem", name="step.hlo.pb")
        if way == "explorer":
            entry.click(button="right")
            vscode.page.get_by_role("menuitem", name="Open as HLO").click(delay=200)
        else:
            entry.click()
            vscode.page.get_by_role("button", name="Open Anyway").wait_for()
            vscode.run("HLO: Open as HLO")
        vscode.expect_text("HloModule jit_loss")

    def test_unsaved_stablehlo_is_converted_as_it_stands(self, vscode):
        vscode.open("notes.txt", "notes")
        vscode.page.locator(".tabs-container").dblclick(position={"x": 500, "y": 10})
        vscode.expect_editor("Untitled")
        vscode.paste((DATA / "step.mlir").read_text())
        vscode.expect_text("loc41")
        vscode.run("HLO: Open as HLO")
        vscode.expect_text("HloModule jit_loss")

    def test_a_profile_opens_with_its_times(self, vscode):
        shutil.copy(DATA / "scan.xplane.pb", vscode.folder)
        vscode.open("notes.txt", "notes")
        vscode.page.get_by_role("treeitem", name="scan.xplane.pb").click(button="right")
        vscode.page.get_by_role("menuitem", name="Open as HLO").click(delay=200)
        expect(vscode.view.locator("h1").first).to_contain_text("jit_step took")

    def test_xla_compiles_a_module_or_marks_its_refusal_which_is_then_reduced(self, vscode):
        kernel = '  k = f32[2] custom-call(n), custom_call_target="not_registered"'
        vscode.open("refused.hlo", generated.entry("  x = f32[2] parameter(0)", "  n = f32[2] negate(x)", kernel))
        expect(vscode.status).to_be_visible()
        vscode.run("HLO: Reduce")
        vscode.expect_editor("Untitled")
        expect(vscode.notification).to_contain_text(["to 2 instructions"])

        vscode.press("Control+1")
        vscode.expect_editor("refused.hlo")
        vscode.run("HLO: Compile with XLA")
        vscode.expect_errors(1)
        vscode.expect_cursor(5, 3)
        vscode.press("Control+Shift+k")
        vscode.expect_errors(0)
        vscode.run("HLO: Compile with XLA")
        vscode.expect_editor("compiled.hlo")
