"""Tests that speak LSP to a real server process."""

import sys

import pytest_lsp
from lsprotocol import types
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities, make_test_lsp_client


def make_client():
    """pytest-lsp's editor profiles claim to take these requests, but its client does not."""
    made = make_test_lsp_client()
    made.feature(types.WORKSPACE_SEMANTIC_TOKENS_REFRESH)(lambda _: None)
    made.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda _: None)
    return made


SERVER = ClientServerConfig(server_command=[sys.executable, "-m", "hlo_lsp", "serve"], client_factory=make_client)


@pytest_lsp.fixture(config=SERVER)
async def uninitialized(lsp_client: LanguageClient):
    """For a test that brings its own capabilities or options."""
    yield
    await lsp_client.shutdown_session()


@pytest_lsp.fixture(config=SERVER)
async def client(lsp_client: LanguageClient):
    await lsp_client.initialize_session(types.InitializeParams(capabilities=client_capabilities("visual-studio-code")))
    yield
    await lsp_client.shutdown_session()
