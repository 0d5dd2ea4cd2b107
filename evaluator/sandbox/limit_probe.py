"""Prints which limits do not hold in its container. An engine may accept a flag and ignore it."""

import json
import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

from evaluator.byte_sizes import MEGABYTE
from evaluator.sandbox.limits import RunLimits

LIMITS = RunLimits(memory_mb=64, processes=16, disk_mb=4)
_INTERFACE_UP = 1


def memory_holds() -> bool:
    if (child := os.fork()) == 0:
        b"x" * (2 * LIMITS.memory_mb * MEGABYTE)
        os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def processes_hold() -> bool:
    children: list[int] = []
    with suppress(BlockingIOError):
        while len(children) < LIMITS.processes:
            if (child := os.fork()) == 0:
                signal.pause()
            children.append(child)
    for child in children:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    return len(children) < LIMITS.processes


def cores_hold() -> bool:
    assert sys.platform == "linux"
    os.sched_setaffinity(0, range(os.cpu_count() or 1))
    return len(os.sched_getaffinity(0)) == 1


def disk_holds() -> bool:
    scratch = os.statvfs("/tmp")
    is_small = scratch.f_blocks * scratch.f_frsize <= LIMITS.disk_mb * MEGABYTE
    return is_small and bool(os.statvfs("/").f_flag & os.ST_RDONLY)


def network_holds() -> bool:
    """Some kernels put tunnel devices, switched off, into every namespace."""
    others = (name for _, name in socket.if_nameindex() if name != "lo")
    return not any(
        int(Path(f"/sys/class/net/{name}/flags").read_text(), 16) & _INTERFACE_UP for name in others
    )


def privileges_hold() -> bool:
    status = Path("/proc/self/status").read_text()
    return os.getuid() != 0 and "CapBnd:\t0000000000000000" in status and "NoNewPrivs:\t1" in status


if __name__ == "__main__":
    checks = {
        "processes": processes_hold,
        "cores": cores_hold,
        "disk": disk_holds,
        "network": network_holds,
        "privileges": privileges_hold,
        "memory": memory_holds,
    }
    print(json.dumps({"broken": [name for name, holds in checks.items() if not holds()]}))
