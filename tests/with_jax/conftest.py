"""Tests against a real JAX, in this Python: pip install jax -e ".[convert,test]" && pytest tests/with_jax"""

from tests.cli.conftest import run  # noqa: F401
