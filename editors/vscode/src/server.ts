// Starts, restarts and stops the language server, runs its commands, and says what went wrong.
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ErrorCodes,
  ExecuteCommandRequest,
  LSPErrorCodes,
  ResponseError,
} from "vscode-languageclient/node";
import { Client } from "./client";
import { NoPython } from "./interpreters";
import { findLauncher, openSetting } from "./launcher";
import { messageOf, plain, sentence } from "./text";

const MOST_DEATHS = 5;
const DEATHS_COUNT_FOR_MS = 3 * 60_000;
const STOP_WITHIN_MS = 5000;
/** The user cancelled, or the server went away, which is reported once and not for each request. */
const UNANSWERED: number[] = [
  LSPErrorCodes.RequestCancelled,
  ErrorCodes.PendingResponseRejected,
  ErrorCodes.ConnectionInactive,
];

export interface Answer<T> {
  result?: T;
  failure?: string;
}
type Presenter = (argument: object) => Promise<unknown>;

export class Server {
  readonly output = vscode.window.createOutputChannel("HLO", { log: true });
  /** Why the server is down, if it is. */
  trouble?: string;
  private readonly changes = new vscode.EventEmitter<void>();
  /** The server has come up, gone down or got new settings, so its answers may be others. */
  readonly onDidChange = this.changes.event;
  private readonly openings = new vscode.EventEmitter<vscode.TextDocument>();
  /** The server has been sent a document: when that opens, and again after a restart. */
  readonly onDidOpen = this.openings.event;
  private readonly presenters = new Map<string, Presenter>();
  private running?: Promise<Client | undefined>;
  private deaths: number[] = [];
  private isShowingTrouble = false;

  constructor(private readonly context: vscode.ExtensionContext) {}

  get isWanted(): boolean {
    return this.running !== undefined;
  }

  /** Starts the server the first time that it is needed. */
  client(): Promise<Client | undefined> {
    this.running ??= this.start();
    return this.running;
  }

  /** Each waits for the one before, so there is never more than one server. */
  async restart(isQuiet = false): Promise<void> {
    this.running = this.stop().then(() => this.start(isQuiet));
    await this.running;
  }

  async stop(): Promise<void> {
    const client = await this.running;
    await client?.dispose(STOP_WITHIN_MS).catch(() => this.output.warn("The server did not stop in time."));
  }

  async reconfigure(event: vscode.ConfigurationChangeEvent): Promise<void> {
    if (!this.isWanted || !event.affectsConfiguration("hlo")) return;
    // The settings editor saves at each pause in a path, so only the status bar says that there is no such Python.
    if (event.affectsConfiguration("hlo.python")) return this.restart(true);
    const settings = { hlo: vscode.workspace.getConfiguration().get("hlo") };
    await (await this.running)?.sendNotification(DidChangeConfigurationNotification.type, { settings });
    this.changes.fire();
  }

  /** Runs a command of the server. Gives null for no result, and undefined after a failure, which it has shown. */
  async ask<T>(command: string, argument: object, token?: vscode.CancellationToken): Promise<T | null | undefined> {
    const wasDown = this.trouble !== undefined;
    if (!(await this.client())) return void (wasDown && this.showTrouble());
    const { result, failure } = await this.request<T | null>(command, argument, token);
    if (failure) void vscode.window.showWarningMessage(plain(failure));
    return result;
  }

  /** Runs a command for a view, which shows a failure itself. There is neither result nor failure if the request was cancelled. */
  async request<T>(command: string, argument: object, token?: vscode.CancellationToken): Promise<Answer<T>> {
    const client = await this.client();
    if (!client) return { failure: this.trouble };
    try {
      return {
        result: await client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [argument] }, token),
      };
    } catch (error) {
      const isUnanswered = error instanceof ResponseError && UNANSWERED.includes(error.code);
      return isUnanswered ? {} : { failure: sentence(messageOf(error)) };
    }
  }

  /** Where a lens or a code action names this command of the server, the presenter runs instead. */
  present<Argument extends object>(command: string, presenter: (argument: Argument) => Promise<unknown>): void {
    this.presenters.set(command, presenter as Presenter);
  }

  /** One message with the cause, and the ways out. */
  async showTrouble(): Promise<void> {
    const remedies: Record<string, () => unknown> = {
      "Open Setting": () => openSetting("hlo.python"),
      "Try Again": () => this.restart(),
      "Show Output": () => this.output.show(),
    };
    this.isShowingTrouble = true;
    const choice =
      this.trouble && (await vscode.window.showErrorMessage(plain(this.trouble), ...Object.keys(remedies)));
    this.isShowingTrouble = false;
    if (choice) await remedies[choice]();
  }

  private async start(isQuiet = false): Promise<Client | undefined> {
    this.trouble = undefined;
    void vscode.commands.executeCommand("setContext", "hlo.hasServer", true);
    try {
      const client = await this.connect();
      this.changes.fire();
      // An extension cannot take its message back, only put it away under the bell.
      if (this.isShowingTrouble) void vscode.commands.executeCommand("notifications.hideToasts");
      this.isShowingTrouble = false;
      return client;
    } catch (error) {
      this.goDown(
        error instanceof NoPython ? error.message : "The HLO server could not start. Its output says why.",
        isQuiet,
      );
      return undefined;
    }
  }

  private async connect(): Promise<Client> {
    const launcher = await findLauncher(this.context);
    this.output.info(`Starting the bundled server with ${launcher.command}`);
    const client: Client = new Client(launcher, {
      output: this.output,
      onClosed: () => client.isRunning() && this.recover(),
      onOpened: (document) => this.openings.fire(document),
      runCommand: (command, argument) => this.presenters.get(command)?.(argument) ?? this.ask(command, argument),
    });
    await client.start();
    client.formatOnlyHlo();
    return client;
  }

  private recover(): void {
    this.deaths = [...this.deaths.filter((time) => Date.now() - time < DEATHS_COUNT_FOR_MS), Date.now()];
    if (this.deaths.length <= MOST_DEATHS) {
      this.running = this.start();
      return;
    }
    this.deaths = [];
    this.running = Promise.resolve(undefined);
    this.goDown("The HLO server keeps dying, so it was not started again. Its output may say why.");
  }

  private goDown(trouble: string, isQuiet = false): void {
    this.trouble = trouble;
    this.output.error(trouble);
    this.changes.fire();
    if (!isQuiet) void this.showTrouble();
  }
}
