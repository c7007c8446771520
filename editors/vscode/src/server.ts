// Starts and stops the language server. The client library restarts one that died.
import * as vscode from "vscode";
import { LanguageClient, type Middleware } from "vscode-languageclient/node";
import { findLauncher } from "./python";

export const HOST_LANGUAGES = ["cpp", "cuda-cpp", "python", "markdown", "log"];

export class Server {
  readonly output = vscode.window.createOutputChannel("HLO", { log: true });
  private running?: Promise<LanguageClient | undefined>;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly middleware: Middleware,
  ) {}

  get isWanted(): boolean {
    return this.running !== undefined;
  }

  /** Starts the server the first time that it is needed. */
  client(): Promise<LanguageClient | undefined> {
    this.running ??= this.start();
    return this.running;
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.client();
  }

  async stop(): Promise<void> {
    const running = this.running;
    this.running = undefined;
    await (await running)?.dispose().catch((error) => this.output.warn(`The server did not stop in time: ${error}`));
  }

  private async start(): Promise<LanguageClient | undefined> {
    const launcher = await findLauncher(this.context);
    if (!launcher) return undefined;
    const { command, args, cwd } = launcher;
    this.output.info(`Starting the bundled server with ${command}`);
    const client = new LanguageClient(
      "hlo",
      "HLO",
      { command, args: [...args, "serve"], options: { cwd } },
      {
        documentSelector: [
          { language: "hlo" },
          ...HOST_LANGUAGES.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme }))),
        ],
        initializationOptions: () => vscode.workspace.getConfiguration().get("hlo"),
        synchronize: { configurationSection: "hlo" },
        outputChannel: this.output,
        middleware: { ...leaveHostsAlone, ...this.middleware },
      },
    );
    try {
      await client.start();
      return client;
    } catch {
      return undefined; // The client has shown the error.
    }
  }
}

const isHlo = (document: vscode.TextDocument) => document.languageId === "hlo";

/** For these, VS Code would take our answer in place of the host language's. TextMate colours embedded HLO. */
const leaveHostsAlone: Middleware = {
  provideDocumentSemanticTokens: (document, token, next) => (isHlo(document) ? next(document, token) : null),
  provideDocumentRangeSemanticTokens: (document, range, token, next) =>
    isHlo(document) ? next(document, range, token) : null,
  provideFoldingRanges: (document, context, token, next) => (isHlo(document) ? next(document, context, token) : null),
  provideDocumentSymbols: (document, token, next) => (isHlo(document) ? next(document, token) : null),
};
