"""A program that keeps a CUDA context open until its input ends.

Unless persistence mode is on, the driver shuts a card down whenever its last user leaves, and the next process waits
seconds for it to start again. An idle context takes none of the card's time.
"""

import ctypes
import sys

COMPUTE_MODE = 20  # Only in the default mode, which is 0, may other processes make contexts beside this one.


def main() -> None:
    cuda = ctypes.CDLL("libcuda.so.1")
    device, mode, context = ctypes.c_int(), ctypes.c_int(), ctypes.c_void_p()
    status = (
        cuda.cuInit(0)
        or cuda.cuDeviceGet(ctypes.byref(device), 0)
        or cuda.cuDeviceGetAttribute(ctypes.byref(mode), COMPUTE_MODE, device)
        or mode.value
        or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
    )
    print("not held" if status else "held", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
