import subprocess
import sys
from pathlib import Path


def test_every_benchmark_can_be_imported():
    """They take too long to run here, but a renamed module or a dropped library must show."""
    root = Path(__file__).parents[1]
    names = ["console", "endpoints", "formats", "framework", "load.__main__", "report", "savings"]
    program = "\n".join(f"import benchmarks.{name}" for name in names)
    done = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
