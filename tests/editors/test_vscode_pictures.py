"""The graph, the memory view, and the way from Python to HLO."""

import re
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.editors.vscode import open_example
from tests.support.dump_folders import write_dumps
from tests.support.paths import EXAMPLES
from tests.support.snapshots import VARIED


def box(vscode, name):
    return vscode.view.locator(".box", has=vscode.view.locator(".name", has_text=re.compile(f"{name}$")))


def test_the_lens_opens_the_memory_view_whose_rows_lead_to_the_hlo_and_the_python(vscode):
    open_example(vscode)
    vscode.go_to(67, 1)
    vscode.page.locator(".codelens-decoration a", has_text="Needs 64.08 GiB").click()
    view = vscode.view
    expect(view.locator("h1").first).to_have_text("The live arrays of jit_nearest peak at 64.08 GiB")
    expect(view.locator(".verdict")).to_contain_text("It needs about 64.08 GiB")
    expect(view.locator("body")).to_contain_text("2.23T FLOPs")
    view.get_by_role("button", name="%points.1").first.click()
    vscode.expect_cursor(69, 3)

    view.get_by_role("button", name="neighbours.py:11 in nearest").first.click()
    vscode.expect_cursor(11, 1)
    line = vscode.text.locator(".view-line", has_text="queries @")
    after = line.locator("span[class*=TextEditorDecorationType]").last
    vscode.expect_after_a_line("64 GiB at the peak")
    expect(view.get_by_role("row").filter(has_text="f32[65536,10]")).to_have_count(1)  # Not its tuple as well.
    view.locator("body").evaluate("() => scrollTo(0, 0)")
    vscode.screenshot("memory.png", height=640)

    view.get_by_role("slider").press("Home")
    expect(view.locator("h2")).to_contain_text("live at moment 0")
    view.get_by_role("slider").press("P")
    expect(view.locator("h2")).to_contain_text("live at the peak")
    vscode.page.locator(".tab", has_text="Memory and Cost").click(button="middle")
    expect(after).to_have_count(0)


def test_the_graph_follows_the_cursor_and_opens_a_fusion(vscode):
    open_example(vscode)
    expect(vscode.status).to_be_visible()
    vscode.go_to(70, 5)
    vscode.run("HLO: Show Graph")
    expect(vscode.view.locator(".centre")).to_contain_text("f32[65536,262144]")
    vscode.screenshot("graph.png", height=600)
    box(vscode, "%points.1").click()
    vscode.text.hover()
    vscode.press("Control+1")
    vscode.expect_cursor(69, 3)
    vscode.go_to(72, 9)
    expect(vscode.view.locator(".centre .name")).to_contain_text("%get-tuple-element.3")

    box(vscode, "%ynn_fusion").get_by_text("+ 2 operands").click()
    expect(box(vscode, "%queries.1")).to_be_visible()
    box(vscode, "%custom-call").press("ArrowUp")
    vscode.press("o")
    expect(box(vscode, "%dot_general.0")).to_be_visible()
    vscode.press("u")
    expect(vscode.view.locator(".centre .name")).to_have_text("%ynn_fusion")


@pytest.mark.shares_window
def test_the_graph_of_a_broken_module_marks_errors_and_is_saved(vscode):
    vscode.open("broken.hlo", VARIED.replace('"mine"', '"<img src=x>"').replace("(%rows), custom", "(%oops), custom"))
    vscode.expect_errors(1)
    vscode.go_to(56, 5)
    vscode.run("HLO: Show Graph")
    expect(vscode.view.locator(".has-error")).to_contain_text("%oops is not defined")
    expect(vscode.view.locator(".has-error")).to_contain_text("custom-call <img src=x>")
    vscode.screenshot("graph-broken.png")

    vscode.view.get_by_role("button", name="Save as SVG").click()
    expect(vscode.page.locator(".quick-input-box input")).to_have_value(re.compile(r"kernel\.svg$"))
    vscode.press("Enter")
    expect(vscode.page.locator(".explorer-folders-view")).to_contain_text("kernel.svg")
    assert "custom-call <img src=x>" in "".join(ElementTree.parse(vscode.folder / "kernel.svg").getroot().itertext())


@pytest.mark.shares_window
def test_the_graph_follows_an_edit(vscode):
    vscode.open("m.hlo", "HloModule m\nENTRY e {\n  a = f32[] parameter(0)\n  b = f32[] negate(a)\n}\n")
    expect(vscode.status).to_be_visible()
    vscode.run("HLO: Show Graph")
    expect(vscode.view.locator(".box")).to_have_count(2)
    vscode.text.click()
    vscode.go_to(4, 22)
    vscode.page.keyboard.insert_text("\n  c = f32[] abs(b)")
    expect(vscode.view.locator(".box")).to_have_count(3)


def test_from_a_line_of_python_to_its_instructions_in_a_folder_that_is_picked_once(vscode):
    (vscode.folder / "dump").mkdir()
    write_dumps(vscode.folder / "dump")
    vscode.open("model.py", "\n" * 6 + "y = -x + x\n")
    for is_first in (True, False):
        vscode.expect_editor("model.py")
        vscode.go_to(7, 1)
        vscode.run("HLO: Show the HLO of This Line")
        if is_first:
            expect(vscode.page.locator(".quick-input-title")).to_contain_text("--xla_dump_to")
            folder = vscode.page.locator(".quick-input-list").get_by_role("option", name="dump")
            folder.click()
            # OK does nothing until the dialog has listed the folder.
            expect(folder).to_have_count(0)
            expect(vscode.page.locator(".quick-input-box input")).to_have_value(re.compile("dump/$"))
            vscode.page.locator(".quick-input-widget").get_by_role("button", name="OK").click()
        expect(vscode.page.locator(".quick-input-title")).to_contain_text("The HLO of line 7")
        vscode.pick("%sum")
        vscode.expect_cursor(23, 8)
        vscode.press("Control+1")
        vscode.run("View: Close Editors in Other Groups")


def test_the_walkthrough_opens_the_example_and_like_the_extensions_page_says_how_to_get_hlo(vscode):
    vscode.open("empty.md", "Nothing yet.")
    vscode.run("Welcome: Open Walkthrough...")
    vscode.pick("Get Started with HLO")
    vscode.page.locator(".getting-started-step", has_text="holds the memory").click()
    vscode.screenshot("walkthrough.png")
    vscode.page.locator(".getting-started-step.expanded").get_by_text("Open the Example").click()
    view = vscode.page.frame_locator("iframe.webview[src*='hlo-lsp']").frame_locator("#active-frame")
    view.get_by_role("button", name="neighbours.py:11 in nearest").first.click()
    vscode.expect_cursor(11, 1)
    vscode.page.locator(".tab", has_text="Welcome").click()
    expect(vscode.page.locator(".getting-started-step .complete")).to_have_count(1)
    vscode.page.locator(".getting-started-step", has_text="your own program").click()
    expect(vscode.page.locator(".getting-started-step.expanded")).to_contain_text("XLA_FLAGS=--xla_dump_to=dump")

    vscode.run("View: Close All Editors")
    expect(vscode.page.locator("iframe.webview")).to_have_count(0)
    vscode.press("Control+Shift+x")
    vscode.page.locator(".extension-list-item", has_text="HLO").click()
    expect(vscode.view.locator("body")).to_contain_text("XLA_SAVE_TENSORS_FILE")
    expect(vscode.view.locator("img")).to_have_count(0)
    vscode.screenshot("page.png")


@pytest.mark.shares_window
def test_the_graph_folds_a_wide_fan_and_goes_back_up_the_way_it_came(vscode):
    calls = [f"  c{n} = f32[] call(x), to_apply=twice" for n in range(9)]
    root = f"  ROOT all = ({', '.join(['f32[]'] * 9)}) tuple({', '.join(f'c{n}' for n in range(9))})"
    callee = "twice {\n  p = f32[] parameter(0)\n  ROOT sum = f32[] add(p, p)\n}"
    vscode.open(
        "fan.hlo", "\n".join(["HloModule m", callee, "ENTRY e {", "  x = f32[] parameter(0)", *calls, root, "}"])
    )
    vscode.hide_sidebar()
    expect(vscode.status).to_be_visible()
    vscode.go_to(1, 1)
    vscode.run("HLO: Show Graph")
    expect(vscode.view.locator(".centre")).to_contain_text("+ 3 operands")
    assert box(vscode, "%c0").bounding_box()["x"] < box(vscode, "%c5").bounding_box()["x"]
    vscode.screenshot("graph-fan.png")
    box(vscode, "%c4").press("o")
    expect(vscode.view.get_by_title("Go up to this caller")).to_have_count(9)
    box(vscode, "%sum").press("u")
    expect(vscode.view.locator(".centre .name")).to_have_text("%c4")


def test_a_file_is_picked_once_and_the_view_follows_its_module(vscode):
    text = (EXAMPLES / "neighbours.hlo").read_text().replace('"neighbours.py"', '"/job/src/neighbours.py"')
    (vscode.folder / "deep").mkdir()
    shutil.copy(EXAMPLES / "neighbours.py", vscode.folder / "deep")
    vscode.open("step.hlo", text)
    expect(vscode.status).to_be_visible()
    vscode.run("HLO: Show Memory and Cost")
    expect(vscode.view.locator("header")).to_contain_text("step.hlo")
    vscode.view.get_by_role("button", name="neighbours.py:11 in nearest").first.click()
    vscode.notification.get_by_role("button", name="Pick the File").click()
    for name in ("deep", "neighbours.py"):
        vscode.page.locator(".quick-input-list").get_by_role("option", name=name).click()
    vscode.expect_cursor(11, 1)
    assert "/job/src" in (vscode.folder / ".vscode" / "settings.json").read_text()
    vscode.expect_after_a_line("64 GiB at the peak")
    vscode.screenshot("narrow.png")

    vscode.page.locator(".tab", has_text="step.hlo").click(button="middle")
    (vscode.folder / "step.hlo").write_text(text.replace("jit_nearest", "jit_rewritten"))
    expect(vscode.view.locator("h1").first).to_contain_text("jit_rewritten peak")
    vscode.expect_after_a_line("64 GiB at the peak")
