"""pygls's protocol, with our own document store, and an answer for every request."""

import json
import logging
import typing
from collections.abc import Sequence
from enum import Enum, EnumType
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol, lsp_method

T = typing.TypeVar("T")
log = logging.getLogger(__name__)


class Json(str):
    """A result that is already written as JSON."""


Changes = Sequence[types.TextDocumentContentChangeEvent]


class DocumentStore(typing.Protocol):
    def open(self, item: types.TextDocumentItem) -> None: ...

    def change(self, uri: str, version: object, changes: Changes | None) -> None: ...

    def close(self, uri: str) -> None: ...


class Protocol(LanguageServerProtocol):
    documents: DocumentStore

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._converter.detailed_validation = False  # Its reports go unread, and it doubles the code to generate.
        # A newer editor may send values that an enum does not have yet. They stay plain, and so match nothing.
        for kind in vars(types).values():
            if isinstance(kind, EnumType):
                self._converter.register_structure_hook(kind, _member_or_plain)
                self._converter.register_unstructure_hook(kind, lambda member: getattr(member, "value", member))

    # pygls's store splits the whole text on every keystroke, so these three replace its handlers.

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self.documents.open(params.text_document)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self.documents.change(params.text_document.uri, params.text_document.version, params.content_changes)

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self.documents.close(params.text_document.uri)

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> object:  # type: ignore[override]
        """pygls would run the command as a task of its own, under an id that `$/cancelRequest` never names."""
        if (command := self.fm.commands.get(params.command)) is None:
            raise JsonRpcInvalidParams(f"there is no command {params.command}")
        return await command(*params.arguments or ())

    def receive(self, body: bytes) -> None:
        """Handles one message. pygls alone would leave a request with bad parameters unanswered."""
        try:
            data = json.loads(body)
        except (ValueError, RecursionError) as error:
            return self._refuse(None, types.ErrorCodes.ParseError, f"the message is not JSON: {error}")
        if not isinstance(data, dict):
            return self._refuse(None, types.ErrorCodes.InvalidRequest, "a message must be a JSON object")
        method, is_request = data.get("method"), "id" in data and not data.keys() & {"result", "error"}
        if objection := self._objection(data) if is_request else None:
            return self._refuse(data["id"] if isinstance(data["id"], int | str) else None, *objection)
        try:
            message = self.structure_message({"params": None} | data if method else data)
        except JsonRpcException:
            if is_request:
                self._refuse(data["id"], types.ErrorCodes.InvalidParams, f"these are not the parameters of {method}")
            elif method == types.TEXT_DOCUMENT_DID_CHANGE:
                self._lose_edit(data.get("params"))
            return None
        try:
            self.handle_message(message)
        except Exception:
            log.exception("could not handle %s", method)
        return None

    def _objection(self, request: dict[str, Any]) -> tuple[types.ErrorCodes, str] | None:
        method = request.get("method")
        if not (request.get("jsonrpc") == "2.0" and isinstance(method, str) and isinstance(request["id"], int | str)):
            return types.ErrorCodes.InvalidRequest, "a request needs jsonrpc 2.0, a method and an id"
        if self._shutdown:
            return types.ErrorCodes.InvalidRequest, "the server has shut down"
        if self._workspace is None and method != types.INITIALIZE:
            return types.ErrorCodes.ServerNotInitialized, "initialize comes first"
        if method in types.METHOD_TO_TYPES and types.METHOD_TO_TYPES[method][1] is None:
            return types.ErrorCodes.MethodNotFound, f"{method} is a notification, and is sent without an id"
        return None

    def _lose_edit(self, params: Any) -> None:
        document = params.get("textDocument") if isinstance(params, dict) else None
        if isinstance(document, dict):
            self.documents.change(str(document.get("uri")), document.get("version"), None)

    def _refuse(self, identifier: int | str | None, code: types.ErrorCodes, message: str) -> None:
        self.send({"id": identifier, "error": {"code": code.value, "message": message}})

    def _send_response(self, msg_id: int | str, result: Any = None, error: types.ResponseError | None = None) -> None:
        if error:
            return self.send({"id": msg_id, "error": {"code": int(error.code), "message": error.message}})
        if isinstance(result, Json):
            return self._write(f'{{"jsonrpc":"2.0","id":{json.dumps(msg_id)},"result":{result}}}'.encode())
        try:
            return self.send({"id": msg_id, "result": result})
        except (TypeError, ValueError, AttributeError) as failure:
            return self._refuse(msg_id, types.ErrorCodes.InternalError, f"the result cannot be sent: {failure!r}")

    def send(self, message: dict[str, Any]) -> None:
        """Plain values go out as they are, which is several times faster than through lsprotocol's classes."""
        body = json.dumps(
            {"jsonrpc": "2.0", **message}, default=self._serialize_message, separators=(",", ":")
        ).encode()
        self._write(body)

    def _write(self, body: bytes) -> None:
        if self.writer:
            self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def typed(self, value: object, kind: type[T]) -> T:
        return self._converter.structure(value, kind)

    def plain(self, value: object) -> Any:
        return self._converter.unstructure(value)


def _member_or_plain(value: object, kind: type[Enum]) -> object:
    try:
        return kind(value)
    except ValueError:
        return value
