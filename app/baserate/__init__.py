"""baserate: proper scores, decompositions and leaderboards for forecasts."""

import os

# BLAS threads fight the server's own threads and workers for the cores, which makes a small
# product fifty times slower. This must be set before NumPy is first imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
