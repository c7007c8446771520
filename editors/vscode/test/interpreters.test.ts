import assert from "node:assert/strict";
import { test } from "node:test";
import { findPython, type Machine, programOf } from "../src/interpreters";

/** `programs` has each one's version, or the code with which it fails. */
function machine(platform: NodeJS.Platform, home: string, programs: Record<string, string | number>): Machine {
  async function run(program: string): Promise<string> {
    const found = programs[program] ?? "ENOENT";
    if (/^\d\./.test(String(found))) return `Python ${found}\r\n`;
    throw { code: found };
  }
  return { platform, home, run };
}
const windows = (programs: Record<string, string | number>) => machine("win32", "C:\\Users\\Zoë", programs);
const mac = (programs: Record<string, string | number>) => machine("darwin", "/Users/zoe", programs);

test("on Windows, the Store's stand-ins are passed over for the launcher", async () => {
  assert.equal(await findPython("", windows({ python3: 9009, python: 9009, py: "3.12" })), "py");
});

test("on Windows, a quoted path, a home folder and an environment's folder are understood", async () => {
  const program = "C:\\Users\\Zoë\\my env\\Scripts\\python.exe";
  for (const setting of [`"${program}"`, "~\\my env\\Scripts\\python.exe", "~/my env", "C:\\Users\\Zoë\\my env"]) {
    assert.equal(await findPython(setting, windows({ [program]: "3.11" })), program);
  }
  await assert.rejects(findPython("C:\\shim.bat", windows({ "C:\\shim.bat": "EINVAL" })), /is a script/);
});

test("on macOS, Homebrew's Python is found though the system's is too old", async () => {
  const brewed = "/opt/homebrew/bin/python3";
  assert.equal(await findPython("", mac({ python3: "3.9", [brewed]: "3.13" })), brewed);
  assert.equal(await findPython("~/env", mac({ "/Users/zoe/env/bin/python3": "3.12" })), "/Users/zoe/env/bin/python3");
});

test("the message names the program and the cause", async () => {
  await assert.rejects(findPython("", mac({ python3: "3.10" })), /but python3 is Python 3\.10/);
  await assert.rejects(findPython("/old", mac({ "/old": "3.10" })), /names \/old, which is Python 3\.10/);
  await assert.rejects(findPython("~/none", mac({})), /names \/Users\/zoe\/none, which does not exist/);
  await assert.rejects(findPython("", windows({})), /there is none on PATH/);
});

test("the Python that runs a script may be old, and be named by its environment's folder or with ~", async () => {
  const program = "/Users/zoe/env/bin/python3";
  for (const setting of ["~/env", "~/env/bin/python3", "/Users/zoe/env/"]) {
    assert.equal(await programOf(setting, mac({ "/Users/zoe/env": "EACCES", [program]: "3.10" })), program);
  }
  assert.equal(await programOf("~/none", mac({})), "/Users/zoe/none");
});
