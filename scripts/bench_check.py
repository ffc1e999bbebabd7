"""Times `postedit check` on the first lines of two line-parallel files, and prints JSON.

usage: bench_check.py BINARY SOURCE TARGET SEGMENTS [OPTIONS OF CHECK]

Loading is timed apart, as a run on one segment, and is left out of segments_per_s.
single_ms is the median wait for one of the first 40 segments, sent one at a time through a pipe.
"""

import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

binary, source, target, count, *options = sys.argv[1:]
lines = [Path(path).read_text(encoding="utf-8").splitlines() for path in (source, target)]
records = [json.dumps({"source": source, "target": target}) + "\n" for source, target in zip(*lines)][: int(count)]
command = [binary, "check", "-", "--format", "jsonl", *options]


def waits(records):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as check:
        for record in records:
            start = time.perf_counter()
            check.stdin.write(record.encode())
            check.stdin.flush()
            check.stdout.readline()
            yield time.perf_counter() - start


def seconds(records):
    start = time.perf_counter()
    subprocess.run(command, input="".join(records).encode(), check=True, capture_output=True)
    return time.perf_counter() - start


loading = min(seconds(records[:1]) for _ in range(3))
whole = seconds(records)
figures = {
    "one_segment_with_loading_s": round(loading, 2),
    "segments_per_s": round((len(records) - 1) / (whole - loading), 1),
    "segments_per_s_with_loading": round(len(records) / whole, 1),
    "single_ms": round(1e3 * statistics.median(waits(records[:40]))),
    "peak_resident_mb": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024,
}
print(json.dumps(figures))
