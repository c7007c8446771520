// Finds a Python that can run the bundled server, or says why there is none. It knows nothing of VS Code.
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { posix, win32 } from "node:path";
import { promisify } from "node:util";

/** What the search needs of a computer, so that tests can stand in for Windows and macOS. */
export interface Machine {
  platform: NodeJS.Platform;
  home: string;
  /** Gives the program's output, or rejects as `execFile` does. */
  run(program: string, args: string[]): Promise<string>;
}

/** Its message is for the user. */
export class NoPython extends Error {}

interface Failure {
  code?: string | number;
  killed?: boolean;
  stderr?: string;
}

const OLDEST_MINOR = 11;
const NEEDED = `HLO needs Python 3.${OLDEST_MINOR} or newer`;
const PROBE = ["-c", "import sys; print('Python %d.%d' % sys.version_info[:2])"];
const PATIENCE_SECONDS = 30;
const MISSING = "does not exist";
const ON_PATH = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"];
const ELSEWHERE: Partial<Record<NodeJS.Platform, string[]>> = {
  win32: ["py"],
  // A program that is started from the Dock may not have these on its PATH.
  darwin: ["/opt/homebrew/bin/python3", "/usr/local/bin/python3"],
};

export function thisMachine(cwd: string): Machine {
  const options = { cwd, timeout: PATIENCE_SECONDS * 1000 };
  return {
    platform: process.platform,
    home: homedir(),
    run: async (program, args) => (await promisify(execFile)(program, args, options)).stdout,
  };
}

/** `setting` is the value of `hlo.python`: a program, the folder of an environment, or nothing. */
export async function findPython(setting: string, machine: Machine): Promise<string> {
  const chosen = expand(setting, machine);
  return chosen ? checkChosen(chosen, machine) : search(machine);
}

/** Returns the program that a setting means, of whatever version, or else the setting's own path. */
export async function programOf(setting: string, machine: Machine): Promise<string> {
  const chosen = expand(setting, machine);
  for (const program of [chosen, ...programsIn(chosen, machine)]) {
    if (await machine.run(program, PROBE).then(Boolean, () => false)) return program;
  }
  return chosen;
}

async function checkChosen(chosen: string, machine: Machine): Promise<string> {
  const objection = await objectionTo(chosen, machine);
  if (!objection) return chosen;
  const isFullPath = pathsOf(machine).isAbsolute(chosen);
  for (const program of isFullPath ? programsIn(chosen, machine) : []) {
    const inner = await objectionTo(program, machine);
    if (!inner) return program;
    if (inner !== MISSING) throw new NoPython(`${NEEDED}, but hlo.python leads to ${program}, which ${inner}.`);
  }
  const cause = objection === MISSING && !isFullPath ? "is neither on PATH nor a full path" : objection;
  throw new NoPython(`${NEEDED}, but hlo.python names ${chosen}, which ${cause}.`);
}

async function search(machine: Machine): Promise<string> {
  let nearest: string | undefined;
  for (const program of [...ON_PATH, ...(ELSEWHERE[machine.platform] ?? [])]) {
    const objection = await objectionTo(program, machine);
    if (!objection) return program;
    if (objection !== MISSING) nearest ??= `${program} ${objection}`;
  }
  throw new NoPython(
    `${NEEDED}, but ${nearest ?? "there is none on PATH"}. Install one, or give its path in hlo.python.`,
  );
}

/** Completes the sentence "The program ...", unless it will do. */
async function objectionTo(program: string, machine: Machine): Promise<string | undefined> {
  try {
    const version = /^Python (\d+)\.(\d+)\s*$/m.exec(await machine.run(program, PROBE));
    if (!version) return "is not Python";
    return Number(version[1]) === 3 && Number(version[2]) >= OLDEST_MINOR ? undefined : `is ${version[0].trim()}`;
  } catch (error) {
    return causeOf(error as Failure);
  }
}

function causeOf({ code, killed, stderr }: Failure): string {
  if (killed) return `gave no answer in ${PATIENCE_SECONDS} seconds`;
  switch (code) {
    case "ENOENT":
    case "ENOTDIR":
    case 9009: // Windows has a python.exe that only points to its Store.
      return MISSING;
    case "EACCES":
      return "is not a program that you may run";
    case "EINVAL": // Node runs no .bat or .cmd without a shell.
      return "is a script; name the python.exe that it runs";
  }
  const complaint = stderr?.trim().split(/\r?\n/).at(-1)?.slice(0, 200);
  return `failed to run (${complaint || `code ${code}`})`;
}

/** Explorer's "Copy as path" adds quotes, and only a shell knows `~`. */
function expand(setting: string, machine: Machine): string {
  const path = setting.trim().replace(/^"(.*)"$/, "$1");
  const home = /^(?:~|\$\{userHome\})(?=[\\/]|$)/.exec(path);
  return home ? pathsOf(machine).join(machine.home, path.slice(home[0].length)) : path;
}

/** Returns the places where venv and conda put Python. */
function programsIn(folder: string, machine: Machine): string[] {
  const places = machine.platform === "win32" ? ["Scripts/python.exe", "python.exe"] : ["bin/python3", "python3"];
  return places.map((place) => pathsOf(machine).join(folder, place));
}

function pathsOf(machine: Machine) {
  return machine.platform === "win32" ? win32 : posix;
}
