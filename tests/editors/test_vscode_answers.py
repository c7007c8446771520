"""Times from a profile, scopes, and the findings of Explain."""

import re

from playwright.sync_api import expect

from tests.editors.vscode import open_example
from tests.support.dump_folders import line_of
from tests.support.profile_files import HOST, SCAN, hlo_proto, op, scan_on_cpu, write_xplane
from tests.support.samples import LAYERS

MODEL = "def net(x):\n    def layer(h, _):\n        h = h @ h\n        return h + h, None\n\n    y, _ = scan(layer, x)\n    return -y\n"
DUMPING = """import os, re, shutil, settings
folder = re.search(r"--xla_dump_to=(\\S+)", os.environ["XLA_FLAGS"])[1].strip("'\\"")
shutil.copy("step.txt", folder + "/module_0001.jit_step.cpu_after_optimizations.txt")
"""


def test_a_chosen_profile_gives_times_in_the_view_on_hover_and_on_the_python_lines(vscode):
    protos = {"jit_step(1)": hlo_proto({name: [100, 100] for name in ("product", "add_fusion", "negate_fusion")})}
    write_xplane(vscode.folder / "plugins/profile/today/mine.xplane.pb", scan_on_cpu(), protos)
    write_xplane(vscode.folder / "other.xplane.pb", {(HOST, "1"): [op("add", 0, 1, "jit_add")]})
    (vscode.folder / "model.py").write_text(MODEL)
    vscode.open("step.hlo", SCAN)
    vscode.hide_sidebar()
    expect(vscode.status).to_be_visible()
    vscode.run("HLO: Choose a Profile")
    vscode.pick("other.xplane.pb")
    expect(vscode.notification).to_contain_text("is not of jit_step")

    vscode.run("HLO: Choose a Profile")
    vscode.pick("mine.xplane.pb")
    view = vscode.view
    expect(view.locator("h1").first).to_have_text("jit_step took 1 ms in 1 run")
    expect(view.locator("section").first.get_by_role("row", name="net/dense")).to_contain_text("200 µs20.0%20G")
    view.get_by_role("button", name="%product").first.click()
    vscode.expect_cursor(line_of(SCAN, "  product =") + 1, 3)
    expect(vscode.hover()).to_contain_text("Took 200 µs in 2 runs")

    view.get_by_role("button", name="model.py:4").first.click()
    vscode.expect_after_a_line("600 µs (60.0%)")
    vscode.screenshot("time.png", height=600)

    vscode.page.locator(".tab", has_text="step.hlo").click(button="middle")
    expect(vscode.page.locator(".tab", has_text="step.hlo")).to_have_count(0)
    view.get_by_role("button", name="%product").first.click()
    vscode.expect_editor("step.hlo")
    vscode.run("HLO: Choose a Profile")
    vscode.pick("Show no times")
    expect(view.locator("h1").first).to_contain_text("peak at")
    expect(view.locator("body")).to_contain_text(re.compile("By scope.*Work by scope"))


def test_a_finding_is_marked_unasked_and_by_explain_in_the_python_until_an_edit(vscode):
    open_example(vscode)
    vscode.expect_infos(1)
    vscode.run("HLO: Explain")
    expect(vscode.notification).to_contain_text("It needs about 64.08 GiB")
    vscode.expect_infos(2)
    expect(vscode.page.locator(".markers-panel")).to_contain_text("large-temporary")

    vscode.switch_to("neighbours.py")
    expect(vscode.page.locator(".monaco-editor .squiggly-info")).to_have_count(1)
    vscode.go_to(11, 8)
    expect(vscode.hover()).to_contain_text("Remedy: ")
    vscode.screenshot("explain.png")

    vscode.press("Escape")
    vscode.switch_to("neighbours.hlo")
    vscode.press("Control+End", "Enter", "}")
    expect(vscode.problems).to_have_attribute("aria-label", re.compile(r"^Errors: 1$"))


def test_a_second_run_replaces_the_first_and_one_that_fails_early_marks_it_as_old(vscode):
    step = LAYERS.replace('"net.py"', '"/home/someone/ws/net.py"')
    (vscode.folder / "step.txt").write_text(step)
    (vscode.folder / "settings.py").touch()
    (vscode.folder / "net.py").write_text("".join(f"line{number} = 0\n" for number in range(1, 12)))
    vscode.open("train.py", DUMPING)
    vscode.hide_sidebar()
    vscode.run("HLO: Run and Explain")
    view, dump_tab = vscode.view, vscode.page.locator(".tab", has_text="after_optimizations")
    vscode.expect_editor("net.py")
    vscode.expect_cursor(5, 1)
    vscode.expect_infos(1)
    expect(view.locator("header")).to_contain_text(
        re.compile(r"It needs about 64\.25 MiB.*net\.py:5 · large-temporary")
    )
    vscode.screenshot("run.png")

    chart = view.locator(".icicle").last
    chart.get_by_role("button", name="Net").click()
    chart.get_by_role("button", name="head").click()
    vscode.expect_cursor(9, 1)
    view.get_by_role("button", name="%s").first.click()
    vscode.expect_editor("after_optimizations")

    (vscode.folder / "step.txt").write_text(step.replace("4096", "16"))
    vscode.switch_to("train.py")
    vscode.run("HLO: Run and Explain")
    expect(view.locator(".gain")).to_have_text(
        "It needed 64.25 MiB in the run before, now 2 KiB; large-temporary is gone."
    )
    expect(dump_tab).to_have_count(0)
    vscode.expect_errors(0)
    vscode.expect_editor("net.py")
    vscode.expect_after_a_line("1 KiB at the peak", "line5")
    vscode.run("HLO: Show the HLO of This Line")
    expect(vscode.page.locator(".quick-input-list .monaco-list-row", has_text="dot")).to_have_text(
        [re.compile(r"f32\[16,16\]")]
    )
    vscode.press("Escape")
    vscode.expect_editor("net.py")
    vscode.press("Control+Home", "Enter", "Enter")

    (vscode.folder / "settings.py").write_text("import not_installed")
    vscode.switch_to("train.py")
    vscode.run("HLO: Run and Explain")
    expect(vscode.notification).to_contain_text(re.compile("No module named 'not_installed'.*hlo.jaxPython"))
    expect(view.locator(".old")).to_contain_text("from an earlier run")
    vscode.switch_to("net.py")
    vscode.expect_after_a_line("1 KiB at the peak · an earlier run", "line5")
