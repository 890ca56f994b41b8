"""Makes two calls that fail, and carries on."""

from contextlib import suppress

import pyopencl as cl
from our_platform import virtual_queue

context = virtual_queue().context
with suppress(cl.Error):
    cl.Buffer(context, cl.mem_flags.READ_WRITE, 0)
with suppress(cl.Error):
    cl.Program(context, "kernel void broken() { undeclared = 1; }").build()
