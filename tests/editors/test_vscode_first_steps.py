"""What a new user meets in the first minutes."""

import json
import sys

import pytest
from playwright.sync_api import expect

from tests.support import generated
from tests.support.dump_folders import write_dumps
from tests.support.editing import SUBTRACT
from tests.support.framing import NOISE

VALID = SUBTRACT.replace("s64", "s32")


def test_a_module_that_is_pasted_into_plain_text_is_checked(vscode):
    (vscode.folder / "empty.txt").write_text("")
    vscode.open("valid.hlo", VALID)
    expect(vscode.status).to_be_visible()
    vscode.page.locator(".tabs-container").dblclick(position={"x": 500, "y": 10})
    vscode.expect_editor("Untitled")
    vscode.paste(SUBTRACT)
    vscode.expect_errors(1)
    vscode.switch_to("empty.txt")
    vscode.paste(SUBTRACT)
    vscode.expect_errors(2)
    expect(vscode.page.locator('[id="status.editor.mode"]')).to_have_text("HLO")


@pytest.mark.shares_window
def test_opening_an_example_keeps_the_users_edits_and_files(vscode):
    vscode.open("valid.hlo", VALID)
    vscode.run("HLO: Open an Example")
    vscode.pick("several faults")
    vscode.expect_editor("several-faults.hlo")
    [edited] = vscode.home.glob("user/**/globalStorage/*/examples/several-faults.hlo")
    vscode.page.keyboard.insert_text("// my edit\n")
    unsaved = vscode.page.locator(".tab.dirty")
    expect(unsaved).to_have_count(1)
    vscode.press("Control+s")
    expect(unsaved).to_have_count(0)
    (own := edited.with_name("own.hlo")).write_text(VALID)
    vscode.run("HLO: Open an Example")
    vscode.pick("runs out of memory")
    expect(vscode.view.locator("body")).to_contain_text("neighbours.hlo")
    assert "// my edit" in edited.read_text() and own.read_text() == VALID


def test_a_log_is_checked_whatever_its_name(vscode):
    log = f"step 1\n{NOISE}\n{SUBTRACT}done\n"
    (vscode.folder / "slurm-123.out").write_text(log)
    vscode.open("run.txt", log)
    vscode.expect_errors(1)
    vscode.switch_to("slurm-123.out")
    expect(vscode.squiggles).to_have_count(1)


@pytest.mark.shares_window
def test_hovering_an_element_of_a_long_tuple(vscode):
    shapes = ", ".join(["f32[]"] * 92 + ["s8[92]"])
    vscode.open("m.hlo", generated.entry(f"  %t = ({shapes}) parameter(0)", "  %a = s8[92] negate(%t#92)"))
    expect(vscode.text.locator(".view-line", has_text="negate")).to_contain_text("negate(s8[92]")
    vscode.go_to(4, 23)
    expect(vscode.hover()).to_contain_text("Element 92")


@pytest.fixture
def set_python(vscode):
    settings = vscode.home / "user" / "Machine" / "settings.json"
    settings.parent.mkdir(exist_ok=True)
    yield lambda path: settings.write_text(json.dumps({"hlo.python": str(path)}))
    settings.write_text("{}")


def test_a_wrong_python_gives_one_message_and_shows_in_the_status_bar(vscode, set_python):
    set_python("~/no-python")
    vscode.open("subtract.hlo", SUBTRACT)
    expect(vscode.notification).to_contain_text("/no-python, which does not exist")
    expect(vscode.notification).not_to_contain_text("~")
    expect(vscode.status).to_contain_text("not running")

    set_python(sys.executable)
    vscode.expect_errors(1)
    expect(vscode.notification).to_have_count(0)
    set_python("/half/a/pa")
    expect(vscode.status).to_contain_text("not running")
    expect(vscode.notification).to_have_count(0)
    set_python(sys.prefix)
    vscode.expect_errors(1)

    set_python("~/no-python")
    expect(vscode.status).to_contain_text("not running")
    vscode.status.click()
    vscode.notification.get_by_role("button", name="Open Setting").click()
    expect(vscode.page.locator(".settings-editor").get_by_text("Python", exact=True)).to_be_visible()


@pytest.mark.shares_window
def test_the_errors_of_a_dump_go_when_a_step_closes_it(vscode):
    paths = write_dumps(vscode.folder, faulty=range(1, 3))
    vscode.open(paths[0].name)
    expect(vscode.status).to_be_visible()
    for path, errors in zip(paths[1:4], (1, 1, 0), strict=True):
        vscode.run("HLO: Next Pass")
        vscode.expect_editor(path.name)
        vscode.expect_errors(errors)


@pytest.mark.shares_window
def test_extracting_on_a_blank_line_gives_one_plain_message(vscode):
    vscode.open("valid.hlo", VALID)
    expect(vscode.status).to_be_visible()
    vscode.go_to(2, 1)
    vscode.run("HLO: Extract This Instruction as a Module")
    expect(vscode.notification).to_contain_text("There is no instruction on this line.")
    expect(vscode.notification).to_have_count(1)


@pytest.mark.shares_window
def test_the_status_bar_offers_to_edit_the_comment_that_overrides_it(vscode):
    vscode.open("valid.hlo", f"// hlo-lsp: target=cpu\n{VALID}")
    expect(vscode.status).to_contain_text("HLO: cpu")
    vscode.status.click()
    vscode.pick("tpu")
    vscode.pick("Edit the comment")
    vscode.expect_text("target=tpu")
    expect(vscode.status).to_contain_text("HLO: tpu")


@pytest.mark.shares_window
def test_markdown_has_hlos_colours_in_a_list_but_not_in_a_shell_command(vscode):
    item = "".join(f"    {line}\n" for line in ["```", *VALID.splitlines(), "```"])
    shell = "```sh\ngrep HloModule dump/*.txt\necho f32[2] done\n```\n"
    vscode.open(
        "notes.md", f"{shell}\n1. Run this:\n\n{item}\n- ```\n  HloModule n\n  u8[] x\n  ```\n\nNot s16[2] here.\n"
    )

    def pieces(word):
        return vscode.text.locator(".view-line", has_text=word).first.locator("span > span")

    expect(pieces("parameter(0)").get_by_text("s32", exact=True).first).to_be_visible()
    expect(pieces("u8[]").get_by_text("u8", exact=True)).to_be_visible()
    for word in ("f32", "s16"):
        expect(pieces(f"{word}[2]").get_by_text(word, exact=True)).to_have_count(0)
