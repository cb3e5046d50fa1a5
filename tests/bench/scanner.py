"""How fast the scanner alone reads the two manuals."""

import subprocess

from manuals import POSTGRESQL, PYTHON, pages_of

from fleet import BUILD

for name, root in {"PostgreSQL": POSTGRESQL, "Python": PYTHON}.items():
    print(f"scanner, {name} manual (target at least 1 GB/s):", flush=True)
    subprocess.run([BUILD / "tests/tools/scanner_speed", *pages_of(root)], cwd=root, check=True)
