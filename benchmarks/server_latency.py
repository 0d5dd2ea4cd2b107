"""From starting curl to the finished scorecard, beside pycocotools alone on the same file.

The server stores the upload durably and makes the public and the private scorecard, with intervals.
pycocotools has its labels loaded beforehand, and computes AP once.
"""

import contextlib
import io
import itertools
import tempfile
from functools import partial
from pathlib import Path

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from benchmarks.plain_ap import peer_ap
from benchmarks.server_setups import SETUPS, running, scored, start_upload
from benchmarks.timing import best_times, print_target, print_times
from benchmarks.workloads import Workload, torso_split, write_workload

ROUNDS = 8


def compare(workload: Workload, servers: dict) -> None:
    content = workload.predictions_file.read_bytes()
    # The server would know a file that it has seen, so each round sends another.
    files = [workload.predictions_file.with_suffix(f".{number}.json") for number in range(ROUNDS)]
    for number, file in enumerate(files):
        file.write_bytes(content + b" " * number)
    contenders = {}
    for setup, (cup, server) in servers.items():
        uploads = map(partial(start_upload, server, cup.add_team(workload.title[:7])), files)
        contenders[setup] = partial(next, map(scored, uploads))
    with contextlib.redirect_stdout(io.StringIO()):
        pycocotools = partial(peer_ap, COCOeval, COCO(str(workload.labels_file)), workload.predictions_file)
    peers = {"pycocotools": partial(pycocotools, only_ap=False), "pycocotools, cut down to AP": pycocotools}
    times = best_times(contenders | peers, rounds=ROUNDS, seconds_each=6)
    print_times(workload.title, times)
    for peer, setup in itertools.product(peers, servers):
        print_target(f"{setup} / {peer}", times[setup] / times[peer], at_most=0.25)


def main() -> None:
    split = torso_split(__doc__)
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        workloads = [write_workload(Path(folder), split, size) for size in (13_000, 157_000)]
        servers = {setup: stack.enter_context(running(setup, workloads[0])) for setup in SETUPS}
        for cup, server in servers.values():
            scored(start_upload(server, cup.add_team("First"), workloads[0].predictions_file))
        for workload in workloads:
            compare(workload, servers)


if __name__ == "__main__":
    main()
