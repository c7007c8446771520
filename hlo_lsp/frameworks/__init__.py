"""All that is particular to JAX and its libraries, to PyTorch/XLA and to TensorFlow. Each is one declaration."""
