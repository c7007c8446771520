"""The devices that programs are compiled for. Nothing is executed, so XLA's description of a GPU can stand in for it."""

import os


def arrays_on(gpu):
    """Starts JAX for eight of the GPUs that a file describes, or eight CPUs. Returns what describes an argument."""
    os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_SKIP_CUDA_CONSTRAINTS_CHECK": "1", "TF_CPP_MIN_LOG_LEVEL": "2"}
    if gpu:
        import nvidia.cuda_nvcc

        os.environ["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={nvidia.cuda_nvcc.__path__[0]}"
    else:
        os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=8"

    import jax
    import numpy as np
    from jax.experimental import topologies
    from jax.sharding import Mesh, NamedSharding, PartitionSpec

    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/(?=site-packages/)|^(?!.*site-packages).*/")
    devices = jax.devices()  # This also loads the GPU's plug-in.
    if gpu:
        described = gpu.read_text("utf-8")
        devices = topologies.get_topology_desc("t", "cuda", target_config=described, topology="1x1x8").devices
    mesh, single = Mesh(np.reshape(devices, (2, 4)), ("data", "model")), Mesh(devices[:1], ("one",))

    def array(*dims, dtype="float32", spec=None):
        """Describes an argument: on one device, or with a spec on the mesh."""
        sharding = NamedSharding(single if spec is None else mesh, PartitionSpec(*(spec or ())))
        return jax.ShapeDtypeStruct(dims, dtype, sharding=sharding)

    return array
