"""Runs a command, and adds a line with its seconds, its CPU seconds and its megabytes.

A small process of its own, as a command's peak memory is at least that of whoever starts it.
"""

import json
import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    began = time.perf_counter()
    status = subprocess.call(sys.argv[1:])
    seconds, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = used.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)
    print("\n" + json.dumps([seconds, used.ru_utime + used.ru_stime, megabytes]))
    sys.exit(status)
