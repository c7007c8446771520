"""Tests against real frameworks, in the Pythons that TORCH_PYTHON and TENSORFLOW_PYTHON name."""

import os

import pytest


@pytest.fixture(scope="session")
def python_with():
    def python_with(framework):
        variable = f"{framework.upper()}_PYTHON"
        return os.environ.get(variable) or pytest.fail(f"{variable} has to name a Python with {framework}")

    return python_with
