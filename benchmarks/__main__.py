"""Run every benchmark, each in its own process, on data from one seed."""

import subprocess
import sys

from benchmarks.harness import seed_parser

BENCHMARKS = [
    "boards",
    "variants",
    "rules",
    "diagnostics",
    "library",
    "series",
    "second_core",
    "command_line",
    "hub",
    "load",
    "survey",
]

seed = seed_parser(__doc__).parse_args().seed
for name in BENCHMARKS:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", "--seed", str(seed)], check=True)
