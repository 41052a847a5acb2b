"""Delays every sync of a process and its descendants, whatever they are written in.

A seccomp filter hands the sync calls to this process, which lets each go on after the delay. Other
calls stay in the kernel. strace can inject delays too, but even with --seccomp-bpf it stops a new
thread or process at every call until that one's first sync. Needs Linux 5.19.
"""

import ctypes
import fcntl
import os
import platform
import queue
import struct
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

# The numbers of seccomp, then of fsync, fdatasync, syncfs and sync_file_range.
CALLS = {"x86_64": (317, [74, 75, 306, 277]), "aarch64": (277, [82, 83, 267, 84])}
# From linux/prctl.h, linux/filter.h and linux/seccomp.h.
SET_NO_NEW_PRIVS, SET_MODE_FILTER = 38, 1
SPEC_ALLOW, NEW_LISTENER, WAIT_KILLABLE_RECV = 4, 8, 32
LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, USER_NOTIF = 0x7FFF0000, 0x7FC00000
NOTIF_RECV, NOTIF_SEND, NOTIF_SIZE, CONTINUE = 0xC0502100, 0xC0182101, 80, 1


def filter_this_thread() -> int:
    """Gives the descriptor on which its syncs, and its children's, arrive."""
    seccomp, syncs = CALLS[platform.machine()]
    program = [
        (LOAD, 0, 0, 0),
        *((JUMP_IF_EQUAL, len(syncs) - n, 0, call) for n, call in enumerate(syncs)),
        (RETURN, 0, 0, ALLOW),
        (RETURN, 0, 0, USER_NOTIF),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(*map(ctypes.c_ulong, (SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
    flags = SPEC_ALLOW | NEW_LISTENER | WAIT_KILLABLE_RECV
    listener: int = libc.syscall(*map(ctypes.c_long, (seccomp, SET_MODE_FILTER, flags)), header)
    if listener < 0:
        raise OSError(f"cannot filter syncs: {os.strerror(ctypes.get_errno())}")
    return listener


class SlowDisk:
    """Syncs that overlap are delayed side by side."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.delayed = 0
        self.waiting: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        self.filtered = ThreadPoolExecutor(1)
        self.listener = self.run(filter_this_thread)
        for serve in (self.receive, self.release):
            threading.Thread(target=serve, daemon=True).start()

    def run(self, work: Callable[[], T]) -> T:
        return self.filtered.submit(work).result()

    def receive(self) -> None:
        while True:
            notice = bytearray(NOTIF_SIZE)
            # The caller may have been interrupted or killed, here and below.
            with suppress(FileNotFoundError, InterruptedError):
                fcntl.ioctl(self.listener, NOTIF_RECV, notice)
                self.delayed += 1
                self.waiting.put((time.monotonic() + self.seconds, bytes(notice[:8])))

    def release(self) -> None:
        while True:
            due, call = self.waiting.get()
            time.sleep(max(0, due - time.monotonic()))
            with suppress(FileNotFoundError):
                fcntl.ioctl(self.listener, NOTIF_SEND, call + struct.pack("qiI", 0, 0, CONTINUE))
