"""Prints the int that the kernel `answer` writes. Give it a source file, then build options."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
from our_platform import virtual_queue

_, source, *options = sys.argv
queue = virtual_queue()
program = cl.Program(queue.context, Path(source).read_text()).build(options)
answer = np.zeros(1, np.int32)
buffer = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, answer.nbytes)
program.answer(queue, (1,), None, buffer)
cl.enqueue_copy(queue, answer, buffer)
print(answer[0])
