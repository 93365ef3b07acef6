"""A program under measurement. `step` does some work and gives its count of items, and `finish` gives the counters."""

import ctypes
import os
import resource
import time


class Resident:
    """A program that keeps running. `pid` is the process that does the work, and `stop` the signal for a clean exit."""

    def __init__(self, program, pid, step, stop=None):
        self.step, self._program, self._stop = step, program, stop
        self._clock = ctypes.c_int()
        if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(self._clock)):
            raise OSError(error, os.strerror(error))

    def cpu_seconds(self):
        return time.clock_gettime(self._clock.value)

    def finish(self):
        self._program.process.stdin.close()
        return self._program.finish(self._stop).processes


class Command:
    """A program that starts afresh at each step, so that loading Convoy counts too. It must succeed."""

    def __init__(self, host, words, items):
        self._host, self._words, self._items, self._processes = host, words, items, []

    def step(self):
        self._processes += self._host.run(*self._words).processes
        return self._items

    def cpu_seconds(self):
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return used.ru_utime + used.ru_stime

    def finish(self):
        return self._processes
