"""Open as HLO. It needs a Python with jaxlib in HLO_LSP_JAX_PYTHON, which VS Code itself does not get to see."""

import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

DATA = Path(__file__).parents[1] / "with_jax" / "data"


@pytest.fixture
def jax_python(home):
    settings = home / "user" / "Machine" / "settings.json"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(json.dumps({"hlo.jaxPython": os.environ["HLO_LSP_JAX_PYTHON"]}))
    yield
    settings.unlink()


def test_stablehlo_opens_read_only_with_hover_navigation_and_the_views(vscode, jax_python):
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
    expect(vscode.page.locator('[id="status.editor.selection"]')).to_contain_text("Col 3")
    vscode.press("x")
    expect(vscode.page.locator(".monaco-editor-overlaymessage")).to_contain_text("read-only")

    vscode.run("HLO: Show Memory and Cost")
    expect(vscode.view.locator("body")).to_contain_text("941M FLOPs")
    vscode.view.get_by_role("button", name="%x.1").first.click()
    vscode.expect_editor("step.mlir.hlo")
    assert sorted(path.name for path in vscode.folder.iterdir()) == ["step.mlir"]
    assert (vscode.folder / "step.mlir").read_text() == source


@pytest.mark.parametrize("way", ["explorer", "palette"])
def test_a_binary_file_opens_too(way, vscode, jax_python):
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


def test_unsaved_stablehlo_is_converted_as_it_stands(vscode, jax_python):
    vscode.open("notes.txt", "notes")
    vscode.page.locator(".tabs-container").dblclick(position={"x": 500, "y": 10})
    vscode.expect_editor("Untitled-1")
    vscode.paste((DATA / "step.mlir").read_text())
    vscode.expect_text("loc41")
    vscode.run("HLO: Open as HLO")
    vscode.expect_text("HloModule jit_loss")


def test_a_workspace_cannot_name_the_python(vscode):
    vscode.configure({"hlo.jaxPython": os.environ["HLO_LSP_JAX_PYTHON"]})
    vscode.open("step.mlir", (DATA / "step.mlir").read_text())
    vscode.run("HLO: Open as HLO")
    expect(vscode.notification).to_contain_text("needs jaxlib")


def test_a_profile_opens_with_its_times(vscode, jax_python):
    shutil.copy(DATA / "scan.xplane.pb", vscode.folder)
    vscode.open("notes.txt", "notes")
    vscode.page.get_by_role("treeitem", name="scan.xplane.pb").click(button="right")
    vscode.page.get_by_role("menuitem", name="Open as HLO").click(delay=200)
    expect(vscode.view.locator("h1").first).to_contain_text("jit_step took")
