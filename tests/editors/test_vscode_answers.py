"""Times from a profile, scopes, and the findings of Explain."""

import re

from playwright.sync_api import expect

from tests.cli.test_explain import LAYERS
from tests.dump_folders import line_of
from tests.editors.test_vscode_pictures import open_example
from tests.profile_files import HOST, SCAN, op, scan_on_cpu, write_xplane

MODEL = "def net(x):\n    def layer(h, _):\n        h = h @ h\n        return h + h, None\n\n    y, _ = scan(layer, x)\n    return -y\n"
DUMPING = """import os, re, shutil
folder = re.search(r"--xla_dump_to=(\\S+)", os.environ["XLA_FLAGS"])[1].strip("'\\"")
shutil.copy("step.txt", folder + "/module_0001.jit_step.cpu_after_optimizations.txt")
"""


def test_a_chosen_profile_gives_times_in_the_view_on_hover_and_on_the_python_lines(vscode):
    write_xplane(vscode.folder / "plugins/profile/today/mine.xplane.pb", scan_on_cpu())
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

    view.get_by_role("button", name="%product").first.click()
    vscode.expect_editor("step.hlo")
    vscode.run("HLO: Choose a Profile")
    vscode.pick("Show no times")
    expect(view.locator("h1").first).to_contain_text("peaks at")
    expect(view.locator("body")).to_contain_text(re.compile("By scope.*Work by scope"))


def test_a_finding_is_marked_unasked_and_by_explain_in_the_python_until_an_edit(vscode):
    open_example(vscode)
    problems = vscode.page.locator('[id="status.problems"]')
    expect(problems).to_have_attribute("aria-label", re.compile(r"Infos: 1\b"))
    vscode.run("HLO: Explain")
    expect(vscode.notification).to_contain_text("The peak is 64.08 GiB")
    expect(problems).to_have_attribute("aria-label", re.compile(r"Infos: 2\b"))
    expect(vscode.page.locator(".markers-panel")).to_contain_text("large-temporary")

    vscode.switch_to("neighbours.py")
    expect(vscode.page.locator(".monaco-editor .squiggly-info")).to_have_count(1)
    vscode.go_to(11, 8)
    expect(vscode.hover()).to_contain_text("Compute it in pieces")
    vscode.screenshot("explain.png")

    vscode.press("Escape")
    vscode.switch_to("neighbours.hlo")
    vscode.press("Control+End", "Enter", "}")
    expect(problems).to_have_attribute("aria-label", re.compile(r"^Errors: 1$"))


def test_run_and_explain_opens_the_view_whose_layers_lead_to_the_python(vscode):
    (vscode.folder / "step.txt").write_text(LAYERS.replace('"net.py"', '"/home/someone/ws/net.py"'))
    (vscode.folder / "net.py").write_text("# Net\n" * 12)
    vscode.open("train.py", DUMPING)
    vscode.hide_sidebar()
    vscode.run("HLO: Run and Explain")
    view = vscode.view
    expect(view.locator("header")).to_contain_text(re.compile(r"after_optimizations\.txt.*large-temporary"))
    expect(vscode.page.locator('[id="status.problems"]')).to_have_attribute("aria-label", re.compile(r"Infos: 2\b"))
    chart = view.locator(".icicle").last
    chart.get_by_role("button", name="Net").click()
    expect(chart.locator("> button")).to_have_count(2)
    vscode.screenshot("run.png")
    chart.get_by_role("button", name="head").click()
    vscode.expect_editor("net.py")
    vscode.expect_cursor(9, 1)
