"""scripts/gpu-check. It uses the standard library alone, since a GPU machine may have nothing else."""
