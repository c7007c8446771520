"""Tests against a real JAX, in this Python: pip install jax -e ".[convert,test]" && pytest tests/with_jax"""
