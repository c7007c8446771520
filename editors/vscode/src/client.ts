// The language client: which documents it sends, and what it leaves to others.
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  type Middleware,
} from "vscode-languageclient/node";
import { reveal } from "./editors";
import type { Launcher } from "./launcher";

export const HOST_LANGUAGES = ["cpp", "cuda-cpp", "python", "markdown", "log"];
export const HOST_SCHEMES = ["file", "untitled"];
/** The two sides of a comparison, whose errors are those of their files. */
export const COMPARISON_SCHEME = "hlo-comparison";

/** Whoever owns a client decides about restarts, runs its commands, and does all the talking to the user. */
export interface Owner {
  output: vscode.LogOutputChannel;
  onClosed(): void;
  onOpened(document: vscode.TextDocument): void;
  runCommand(command: string, argument: object): Promise<unknown>;
}

export class Client extends LanguageClient {
  constructor({ command, args, cwd }: Launcher, owner: Owner) {
    super(
      "hlo",
      "HLO",
      { command, args: [...args, "serve"], options: { cwd } },
      {
        documentSelector: [
          { language: "hlo" },
          ...HOST_LANGUAGES.flatMap((language) => HOST_SCHEMES.map((scheme) => ({ language, scheme }))),
        ],
        initializationOptions: () => vscode.workspace.getConfiguration().get("hlo"),
        outputChannel: owner.output,
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed() {
            owner.onClosed();
            return { action: CloseAction.DoNotRestart, message: "The server has ended.", handled: true };
          },
        },
        middleware: {
          ...leaveHostsAlone,
          didOpen: (document, next) => next(document).then(() => owner.onOpened(document)),
          handleDiagnostics: (uri, found, next) => next(uri, uri.scheme === COMPARISON_SCHEME ? [] : found),
          executeCommand: (name, [argument]) => owner.runCommand(name, argument),
          window: {
            async showDocument({ uri, selection }) {
              await reveal(uri, selection);
              return { success: true };
            },
          },
        },
      },
    );
  }

  /** As a second formatter for Python or C++, we would make VS Code ask which one to use. */
  formatOnlyHlo(): void {
    const registerOptions = { documentSelector: [{ language: "hlo" }] };
    for (const feature of [
      this.getFeature("textDocument/formatting"),
      this.getFeature("textDocument/rangeFormatting"),
    ]) {
      feature.clear();
      feature.register({ id: feature.registrationType.method, registerOptions });
    }
  }

  /** Makes the server's code lenses open our view. */
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { commands: ["hlo.showMemory"] };
  }

  /** The library would also show each in a box, with its stack trace. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

const isHlo = (document: vscode.TextDocument) => document.languageId === "hlo";

/** For these, VS Code would take our answer in place of the host language's. TextMate colours embedded HLO. */
const leaveHostsAlone: Middleware = {
  provideDocumentSemanticTokens: (document, token, next) => (isHlo(document) ? next(document, token) : null),
  provideDocumentRangeSemanticTokens: (document, range, token, next) =>
    isHlo(document) ? next(document, range, token) : null,
  provideFoldingRanges: (document, context, token, next) => (isHlo(document) ? next(document, context, token) : null),
  async provideDocumentSymbols(document, token, next) {
    const symbols = isHlo(document) ? await next(document, token) : null;
    symbols?.forEach(addSigil);
    return symbols;
  },
};

/** Go to Symbol in Editor filters by name, without asking the server. So `%add` finds nothing unless names have `%`. */
function addSigil(symbol: vscode.DocumentSymbol | vscode.SymbolInformation): void {
  if (symbol.kind !== vscode.SymbolKind.Module) symbol.name = `%${symbol.name}`;
  if ("children" in symbol) symbol.children.forEach(addSigil);
}
