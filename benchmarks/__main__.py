"""`python -m benchmarks [NETWORK]...` prints the tables of docs/performance.md."""

import os

# One thread for everyone. This must come before NumPy loads.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import sys

from benchmarks.report import main

main(sys.argv[1:])
