import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support import generated
from tests.support.editing import SUBTRACT
from tests.support.snapshots import VARIED


@pytest.mark.shares_window
def test_squiggle_hover_definition_and_mending_by_typing(vscode):
    vscode.open("subtract.hlo", SUBTRACT)
    vscode.expect_errors(1)
    expect(vscode.squiggles).to_have_count(1)
    vscode.hide_sidebar()
    vscode.go_to(6, 42)
    vscode.press("F8")
    expect(vscode.page.locator(".marker-widget")).to_contain_text("%Arg is s64[] and %constant is s32[]")
    vscode.screenshot("diagnostic.png", width=960, height=300)
    vscode.press("Escape")

    vscode.go_to(6, 42)
    expect(vscode.hover()).to_contain_text("%constant = s32[] constant")
    vscode.screenshot("editor.png", height=450)
    vscode.press("Escape")
    vscode.go_to(6, 35)
    vscode.press("F12")
    vscode.expect_cursor(4, 3)

    vscode.go_to(6, 34)
    vscode.press("Delete", "Delete", "Delete")
    vscode.page.keyboard.type("constant")
    vscode.expect_errors(0)
    expect(vscode.squiggles).to_have_count(0)


@pytest.mark.shares_window
def test_rename_completion_and_a_quick_fix(vscode):
    vscode.open("subtract.hlo", SUBTRACT)
    vscode.expect_errors(1)
    vscode.go_to(4, 5)
    vscode.press("F2")
    expect(vscode.page.locator(".rename-box input")).to_be_focused()
    vscode.page.locator(".rename-box input").fill("wide")
    vscode.press("Enter")
    vscode.expect_text("%main (wide:")

    vscode.go_to(6, 42)
    vscode.quick_fix("Convert %wide to s32[]")
    vscode.expect_text("convert(")

    vscode.go_to(5, 1)
    vscode.press("End", "Enter")
    vscode.type_until_offered("%n = s64[] negate(%w", "wide")
    vscode.press("Tab")
    expect(vscode.line("negate(")).to_contain_text("%wide")


@pytest.mark.shares_window
def test_whole_lines_are_typed_with_the_list_open(vscode):
    above = ["  xs = f32[2,2] parameter(0)", "  xs2 = f32[2,2] parameter(1)", "  t = (f32[2,2]) tuple(xs)", "  "]
    vscode.open("typed.hlo", generated.entry(*above))
    expect(vscode.status).to_be_visible()
    vscode.go_to(6, 3)
    for start, opcode in (("d = f32[2,2] dot", "dot"), ("p = f32[2,2] mul", "multiply")):
        vscode.type_until_offered(start, opcode)
        vscode.press("Tab")
        for rest, key in (("s", "Tab"), ("s2", "End")):
            vscode.type_until_offered("x", "xs")
            vscode.finish_word(rest)
            vscode.press(key)
        vscode.press("Escape", "Enter")
        expect(vscode.line(start)).to_contain_text(re.compile(rf"{opcode}\(\S*\s?xs,\s\S*\s?xs2\)"))
    vscode.press("Control+Shift+o")
    vscode.pick("@%xs2", "%xs2")
    vscode.expect_cursor(4, 3)

    vscode.open("typed.md", f"```hlo\n{generated.entry(*above)}```\n")
    expect(vscode.status).to_be_visible()
    vscode.go_to(7, 3)
    vscode.type_until_offered("g = f32[2,2] get-tuple-element(t), index=", "0")
    vscode.finish_word("0")
    vscode.press("Enter")
    vscode.expect_cursor(8, 3)


def test_hover_tells_size_padding_and_source_and_origin_is_found(vscode):
    text = VARIED.split("%sum (")[0].split("\n", 2)[2].join(["HloModule jit_step\n", ""]) + (
        "ENTRY %main (ids: s32[65536,4]) -> s32[65536,4] {\n"
        "  %ids = s32[65536,4]{1,0:T(8,128)} parameter(0)\n"
        '  %twice = s32[65536,4]{1,0:T(8,128)} add(%ids, %ids), metadata={op_name="jit(step)/add" stack_frame_id=1}\n'
        "  %moved = s32[65536,4]{1,0:T(8,128)} copy(%twice)\n"
        "  ROOT %out = s32[65536,4]{1,0:T(8,128)} negate(%moved)\n}\n"
    )
    vscode.configure({"hlo.operandShapeHints": False})
    vscode.open("step.hlo", text)
    expect(vscode.status).to_contain_text("HLO: tpu, mixed precision")
    vscode.hide_sidebar()
    vscode.go_to(18, 46)
    expect(vscode.hover()).to_contain_text("32 MiB")
    vscode.screenshot("hover.png", width=960, height=460)
    vscode.press("Escape")
    vscode.go_to(19, 52)
    vscode.run("HLO: Go to Origin")
    vscode.expect_cursor(17, 3)


def test_the_status_bar_changes_the_target_and_a_dead_server_comes_back(vscode):
    vscode.open(
        "mixed.txt", generated.entry("a = f32[] parameter(0)", "b = bf16[] parameter(1)", "c = f32[] add(a, b)")
    )
    vscode.expect_errors(1)
    vscode.run("HLO: Show Graph")
    expect(vscode.view.locator(".has-error")).to_have_count(1)
    vscode.text.click()
    expect(vscode.status).to_contain_text("HLO: generic")
    vscode.status.click()
    vscode.pick("tpu")
    vscode.expect_errors(0)
    expect(vscode.view.locator(".has-error")).to_have_count(0)
    expect(vscode.status).to_contain_text("HLO: tpu, mixed precision")

    subprocess.run(["pkill", "-KILL", "-f", f"{vscode.home}/extensions/.*main.py serve"], check=True)
    vscode.text.click()
    vscode.go_to(5, 1)
    vscode.page.keyboard.type("ROOT ROOT ")
    vscode.expect_errors(1)


def test_a_squiggle_and_colours_inside_a_raw_string(vscode):
    vscode.open(
        "pass_test.cc", f'TEST(Pass, Subtracts) {{\n  const char* hlo = R"(\n{SUBTRACT})";\n  int after = 1;\n}}\n'
    )
    vscode.expect_errors(1)
    vscode.press("F8")
    vscode.expect_cursor(8, 39)
    line = vscode.text.locator(".view-line", has_text="parameter(0)")
    expect(line.locator("span > span", has_text="s64").first).to_have_text("s64")


@pytest.mark.shares_window
def test_stepping_through_passes_keeps_to_the_instruction(vscode):
    names = [
        f"module_0001.jit_f.{n:04}.simplify.after_{a}.before_{b}.txt" for n, (a, b) in enumerate(["ab", "bc", "cd"])
    ]
    valid = SUBTRACT.replace("s64", "s32")
    for name, text in zip(names, [valid, valid.replace("\n\n", "\n\n\n\n"), SUBTRACT], strict=True):
        (vscode.folder / name).write_text(text)
    vscode.open(names[0])
    expect(vscode.status).to_be_visible()
    vscode.go_to(5, 5)
    vscode.run("HLO: Next Pass")
    vscode.expect_editor(names[1])
    vscode.expect_cursor(7, 3)
    vscode.run("HLO: Go to the First Invalid Pass")
    vscode.expect_editor(names[2])
    vscode.run("HLO: Show This Instruction's History")
    title = vscode.page.locator(".quick-input-title")
    expect(title).to_have_text("The history of %constant, an operand of %output")
    expect(vscode.page.locator(".quick-input-list")).to_contain_text("there from the start, as s32[] constant")
    vscode.pick("%output")
    expect(title).to_have_text("The history of %output")
    vscode.press("Escape")
    vscode.expect_editor(names[2])
    vscode.run("HLO: Compare with the Previous Pass")
    expect(vscode.page.locator(".monaco-diff-editor")).to_be_visible()
    expect(vscode.page.locator(".tab.active")).to_contain_text("b ↔ c")


@pytest.mark.shares_window
def test_another_module_is_compared_under_the_same_names(vscode):
    (vscode.folder / "old.hlo").write_text(VARIED.replace("%rows", "%sums").replace("tanh(", "sine("))
    vscode.open("new.hlo", VARIED)
    expect(vscode.status).to_be_visible()
    vscode.run("HLO: Compare with Another Module")
    vscode.pick("old.hlo")
    expect(vscode.page.locator(".monaco-diff-editor .modified .line-insert")).to_have_count(1)


@pytest.mark.shares_window
def test_extracting_opens_the_small_module(vscode):
    vscode.open("varied.hlo", VARIED)
    expect(vscode.status).to_be_visible()
    vscode.go_to(24, 5)
    vscode.run("HLO: Extract This Instruction as a Module")
    expect(vscode.page.locator(".editor-instance .view-lines").nth(1)).to_contain_text("tanh(")


def test_a_file_over_the_limit_is_checked_from_disk(vscode):
    padding = "// " + "x" * 1000 + "\n"
    vscode.open("huge.hlo", SUBTRACT + padding * 53_000)
    # The warning may have hidden itself while the file loaded.
    vscode.run("Notifications: Show Notifications")
    expect(vscode.notification).to_contain_text("no file over 50 MB")
    vscode.notification.get_by_role("button", name="Check from Disk").click()
    vscode.expect_errors(1)
    vscode.page.locator(".monaco-editor .view-line").first.click()
    vscode.run("HLO: Show Graph")
    expect(vscode.view.locator(".has-error")).to_contain_text("subtract")
