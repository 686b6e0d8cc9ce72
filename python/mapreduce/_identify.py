"""`python -m mapreduce._identify` prints this interpreter's path and version as JSON."""

import json
import sys

if __name__ == "__main__":
    # As for pip, a release candidate counts as its release.
    major, minor, micro = sys.version_info[:3]
    print(json.dumps({"program": sys.executable, "version": f"{major}.{minor}.{micro}"}))
