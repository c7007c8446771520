"""A bare LSP client that can send anything, for testing the protocol and for timing the server."""

import json
import queue
import subprocess
import sys
import threading
from pathlib import Path


class Wire:
    def __init__(self, timeout=60):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([sys.executable, "-m", "hlo_lsp", "serve"], stdin=pipe, stdout=pipe)
        self.passed_over = []
        """The messages that came while waiting for another."""
        self._timeout, self._last_id, self._inbox = timeout, 0, queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def initialize(self, capabilities=None, process=None, **options):
        params = {"processId": process, "capabilities": capabilities or {}, "initializationOptions": options}
        return self.request("initialize", params)

    def write(self, body, header=b"Content-Length: %d\r\n\r\n"):
        self.process.stdin.write(header % len(body) + body)
        self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def ask(self, method, params):
        """Sends a request without waiting, and returns its id."""
        self._last_id += 1
        self.send(id=self._last_id, method=method, params=params)
        return self._last_id

    def answer(self, identifier):
        return self.wait(lambda message: "method" not in message and message["id"] == identifier)

    def request(self, method, params):
        return self.answer(self.ask(method, params))

    def open(self, uri, text, language="hlo"):
        document = {"uri": uri, "languageId": language, "version": 1, "text": text}
        self.send(method="textDocument/didOpen", params={"textDocument": document})

    def change(self, uri, version, text, start=None, end=None):
        change = {"text": text} | ({"range": between(start, end or start)} if start else {})
        params = {"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]}
        self.send(method="textDocument/didChange", params=params)

    def close(self, uri):
        self.send(method="textDocument/didClose", params={"textDocument": {"uri": uri}})
        self.diagnostics(uri, None)

    def diagnostics(self, uri, version):
        def is_wanted(message):
            params = message.get("params", {})
            return "diagnostics" in params and (params["uri"], params.get("version")) == (uri, version)

        return self.wait(is_wanted)["params"]["diagnostics"]

    def wait(self, is_wanted):
        if found := next(filter(is_wanted, self.passed_over), None):
            self.passed_over.remove(found)
            return found
        while not is_wanted(message := self._inbox.get(timeout=self._timeout)):
            self.passed_over.append(message)
            if "id" in message and "method" in message:
                self.send(id=message["id"], result=None)
        return message

    def megabytes(self, figure="VmHWM"):
        """The server's peak memory, or with `VmRSS` its present. Linux only."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{figure}:")[1].split()[0]) / 1024

    def _read(self):
        size = 0
        for line in self.process.stdout:
            if line.startswith(b"Content-Length:"):
                size = int(line.split(b":")[1])
            elif not line.strip():
                self._inbox.put(json.loads(self.process.stdout.read(size)))


def position(line, character):
    return {"line": line, "character": character}


def between(start, end):
    return {"start": position(*start), "end": position(*end)}


def at(uri, line, character):
    return {"textDocument": {"uri": uri}, "position": position(line, character)}
