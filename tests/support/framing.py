"""One module, and the ways in which other text is put around it."""

MODULE = """HloModule m, is_scheduled=true

twice {
  v = f32[3] parameter(0)
  ROOT sum = f32[3] add(v, v)
}

ENTRY %main (x: f32[3]) -> f32[3] {
  %x = f32[3] parameter(0)
  %y = f32[3] negate(%x)
  ROOT %z = f32[3] call(%y), to_apply=twice
}"""

PREFIXES = {
    "glog": "I0302 09:15:01.1002{n:02}    4242 my_pass.cc:51] ",
    "absl": "E0000 00:00:1700000000.1002{n:02}   77 hlo_pass_pipeline.cc:180] ",
    "tensorflow": "2024-06-01 10:00:00.0001{n:02}: I external/xla/xla/service/dump.cc:98] ",
    "torch": "[rank0]:W0302 09:15:{n:02}.100000 140 torch/_dynamo/x.py:12] ",
    "python": "INFO:absl:",
    "jax": "DEBUG:2024-06-01 10:00:{n:02},123:jax._src.compiler:167: ",
    "python-dashes": "2024-06-01 10:00:{n:02},123 - train.step - INFO - ",
    "python-spaces": "2024-06-01 10:00:{n:02},123 INFO train.step ",
    "ci": "2024-06-01T10:00:{n:02}.1234567Z ",
    "ray": "(Worker pid=812) ",
    "ray-coloured": "\x1b[2m\x1b[36m(Worker pid=812)\x1b[0m ",
    "ray-pasted": "{n}[2m[36m(Worker pid=812)[0m ",
    "coloured-level": "\x1b[32m2024-06-01 10:00:{n:02}\x1b[0m | \x1b[1mINFO\x1b[0m | ",
    "compose": "trainer-1  | ",
    "quoted": "> ",
    "pytest": "E       ",
}
NOISE = "W0302 09:15:02.000000    4243 allocator.cc:7] ran out of memory, retrying"


def prefixed(prefix, text):
    return "\n".join(prefix.format(n=n) + line for n, line in enumerate(text.split("\n")))


def interleaved(text):
    return "\n".join(f"{line}\n{NOISE}" for line in text.split("\n"))


def frames(text):
    """For each name, a path and a text that holds the module."""
    glog = PREFIXES["glog"]
    return {name: ("", prefixed(prefix, text)) for name, prefix in PREFIXES.items()} | {
        "interleaved": ("a.log", interleaved(prefixed(glog, text))),
        "one-logger": ("", prefixed("INFO:absl:", text.replace("\n  %y", "\nstep 3 is done\n  %y"))),
        "message": ("", f"{NOISE}\n{glog.format(n=0)}After fusion: {text}\n{NOISE}\n"),
        "message-per-line": ("", prefixed(glog, f"Module to compile: {text}")),
        "message-interrupted": ("", interleaved(f"{glog.format(n=0)}Got {text}")),
        "python-message": ("", f"WARNING:root:compiled {text}\nINFO:root:done"),
        "prose": ("", f"It fails on this:\n\n{text}\n\nDoes anybody know why?\nThanks"),
        "coloured": ("a.txt", f"\x1b[32m{text}\x1b[0m\n"),
        "coloured-lines": ("", "\n".join(f"\x1b[1;31m{line}\x1b[0m" for line in text.split("\n"))),
        "coloured-log-below": ("", f"{text}\n\x1b[33m{NOISE}\x1b[0m"),
        "sentences": ("a.log", f"HloModule verification failed\n{text}\nENTRY point not found {{x}}"),
        "title": ("", f"Optimized HLO\n{text}\ndone"),
        "session": ("", f">>> print(lowered.as_text('hlo'))\n{text}\n>>> x = 1"),
        "torch-xla": ("g.hlo.0", f"{text}\n\nGraph Hash: 12ab\n\n## END_GRAPH\n"),
        "second": ("", f"HloModule a\nENTRY e {{\n  ROOT x = s32[] parameter(0)\n}}\n\n{text}\n"),
        "bom": ("", f"\ufeff{text}"),
        "bom-log": ("", "\ufeff" + prefixed(glog, text)),
        "crlf": ("a.cc", f'auto a = R"(\n{text}\n)";'.replace("\n", "\r\n")),
        "c++": ("a.cc", f'// not R"(this\nchar q = \'"\'; auto é = R"hlo({text})hlo"; f(x);\n'),
        "python-host": ("a.py", f'# don\'t\nname = \'it\\\'s\'\nrun("""\\\n{text}\n""", 1)\n'),
        "python-raw": ("a.py", f"hlo = r'''{text}'''\n"),
        "markdown": ("a.md", f"Text\n\n```\nls\n```\n\n~~~~text\n{text}\n~~~~\nmore"),
        "markdown-quote": ("a.md", prefixed("> ", f"```c++\n{text}\n```")),
        "markdown-log": ("a.md", f"```\n{prefixed(glog, text)}\n```"),
        "markdown-python": ("a.md", f'```python\nhlo = """\n{text}"""\n```'),
    }
