"""`python benchmarks`: our speed against the peers, and then on every preset and size. It takes about 25 minutes.

Each script also runs alone, and takes the names of the parts that are wanted.
"""

import subprocess
import sys
from pathlib import Path

for script in "speed.py", "scaling.py", "survivor.py":
    subprocess.run([sys.executable, Path(__file__).with_name(script)], check=True)
