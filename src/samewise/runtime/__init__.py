"""What every other folder stands on: errors, compiled kernels, threads and progress."""
