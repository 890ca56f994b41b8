"""Ends with launches in flight: by `return`, which releases everything, or by C's `exit`."""

import ctypes
import sys

import pyopencl as cl
from our_platform import virtual_queue

SOURCE = """
kernel void churn(global uint* value) {
    for (int step = 0; step < 1000000; ++step) {
        *value = (*value ^ *value >> 15) * 747796405u + 1;
    }
}"""

queue = virtual_queue()
churn = cl.Program(queue.context, SOURCE).build().churn
value = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=bytes(4))
# PoCL compiles at the first launch, and by itself does not survive an exit in the midst of that.
churn(queue, (1,), None, value).wait()
for _ in range(100):
    churn(queue, (1,), None, value)
queue.flush()
print("leaving", flush=True)
if sys.argv[1] == "exit":
    ctypes.CDLL(None).exit(0)
