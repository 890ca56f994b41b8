"""The GIL, signals, the interpreter's exit, and failing devices."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import polyglaze as pg
from reference import noise


def test_other_threads_run_during_a_render():
    image = pg.Image(noise(900, 900, 3)).blur(sigma=2)
    out = np.zeros(image.shape, np.uint8)
    rendering = threading.Thread(target=image.render, args=(out,), kwargs={"max_tile_edge": 16})
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So a thread runs only if the other gives the GIL up.
    try:
        rendering.start()
        was_unfinished = not out[-1].any()
        rendering.join()
    finally:
        sys.setswitchinterval(interval)

    assert was_unfinished
    assert out[-1].any()


def test_many_threads_share_a_pipeline(main_job):
    photos = [noise(45, 67, 3, seed=seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(main_job, photos))

    np.testing.assert_array_equal(results, [main_job(photo) for photo in photos])


def test_progress_is_told_and_its_exception_stops_the_render(photo):
    shares = []
    image = pg.Image(photo).invert()
    image.render(max_tile_edge=16, progress=shares.append)

    assert len(shares) > 1
    assert shares == sorted(shares)
    assert shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        image.render(progress=lambda share: share / 0)


def test_ctrl_c_stops_a_render_that_would_take_hours(run_python):
    printed = run_python("""
        import os, signal, threading, numpy as np, polyglaze as pg
        signal.signal(signal.SIGINT, signal.default_int_handler)
        vast = pg.Image(np.zeros((1, 1), np.uint8)).pad(margin=500_000)
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            vast.statistics()
        except KeyboardInterrupt:
            print("stopped")
    """)

    assert printed == "stopped\n"


def test_the_exit_cancels_the_renders_of_daemon_threads(run_python):
    """A render that continued would delay the exit by 30 s, and the alarm would end the test."""
    printed = run_python("""
        import signal, threading, time, numpy as np, polyglaze as pg
        small = pg.Image(np.zeros((1, 1), np.uint8)).pad(margin=100)
        vast = pg.Image(np.zeros((1, 1), np.uint8)).pad(margin=500_000)
        small.statistics()
        def work(image, progress):
            while True:
                image.statistics(max_tile_edge=64, progress=progress)
        for job in [(small, None), (small, lambda _: None), (vast, None), (vast, lambda _: None)]:
            threading.Thread(target=work, args=job, daemon=True).start()
        time.sleep(0.5)
        signal.alarm(25)
        print("leaving")
    """)

    assert printed == "leaving\n"


def test_forked_workers_use_what_they_inherit_while_their_parent_renders(run_python):
    printed = run_python(
        """
        import multiprocessing, threading, warnings, numpy as np, polyglaze as pg
        warnings.simplefilter("ignore", DeprecationWarning)  # Of forking with threads.
        pixels = np.random.default_rng(1).integers(0, 256, (600, 800, 3), np.uint8)
        image = pg.Image(pixels).flip()
        busy = pg.Pipeline().flip().prepare(pixels, devices="native")
        idle = pg.Pipeline().flip().prepare(pixels, devices="native")
        pg.Device.set_threads(2)

        def is_right(_):
            results = busy(pixels), idle(pixels), image.render(devices="native")
            return all(np.array_equal(result, pixels[:, ::-1]) for result in results)

        def keep_rendering():
            while not done.is_set():
                busy(pixels)

        done = threading.Event()
        threading.Thread(target=keep_rendering).start()
        unready = pg.Pipeline().invert().prepare(pixels, devices="native", background=True)
        with multiprocessing.get_context("fork").Pool(3, unready.wait, maxtasksperchild=1) as pool:
            print(pool.map(is_right, range(9), chunksize=1).count(True))
        done.set()
        """
    )

    assert printed == "9\n"


def test_a_lack_of_address_space_is_an_error_and_no_abort_or_hang(run_python, tmp_path):
    printed = run_python(
        """
        import os, resource, signal, numpy as np, polyglaze as pg
        pixels = np.zeros((300, 400, 4), np.uint8)
        image = pg.Image(pixels[::-1]).unsharp(sigma=2).box(radius=20)

        def status_with_room(kibibytes):
            if os.fork() == 0:
                signal.alarm(15)
                with open("/proc/self/statm") as sizes:
                    used = int(sizes.read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (used + 1024 * kibibytes, -1))
                try:
                    image.render(devices="native", max_tile_edge=100)
                except MemoryError:
                    os._exit(1)
                except pg.Error as error:
                    os._exit(1 if error.code == "out_of_memory" else 2)
                os._exit(0)
            return os.waitstatus_to_exitcode(os.wait()[1])

        # The compiler's threads get stacks but no heaps. The last render fills the cache.
        print({status_with_room(room) for room in (100_000, 204_000, 213_000, 1 << 26)})
        # There is room for one or two threads' stacks, and for little else.
        stack = resource.getrlimit(resource.RLIMIT_STACK)[0] // 1024
        rooms = [*range(stack, stack + 400, 8), *range(2 * stack, 2 * stack + 3000, 100)]
        print({status_with_room(room) for room in rooms} <= {0, 1})
        """,
        POLYGLAZE_CACHE_DIR=str(tmp_path),
    )

    assert printed == "{0, 1}\nTrue\n"


def test_a_failover_is_a_warning(run_python):
    printed = run_python(
        """
        import ctypes, os, warnings, numpy as np, polyglaze as pg
        find_faults = ctypes.CDLL(os.environ["POLYGLAZE_OPENCL_VENDORS"]).mock_faults
        find_faults.restype = ctypes.POINTER(ctypes.c_int32 * 4)
        find_faults().contents[:] = (2, 0, 1, 0)  # As MockFaults: the first launch is refused.
        with warnings.catch_warnings(record=True) as caught:
            print(pg.Image(np.uint8([[5]])).invert().render(devices="auto"))
        print(*(one.message for one in caught))
        """,
        POLYGLAZE_OPENCL_VENDORS=os.environ["POLYGLAZE_TEST_MOCK"],
        MOCK_FAULTS="1",
        MOCK_GPU="1",
    )

    assert printed.startswith("[[250]]\nanother device takes over after a failure on opencl:0")


@pytest.mark.parametrize(
    "call",
    [
        "pipeline(pixels, devices='opencl')",
        "pipeline.prepare(pixels, devices='opencl')",
        "pipeline.prepare(pixels, devices='opencl', background=True)(pixels)",
    ],
)
def test_ctrl_c_ends_the_wait_for_a_build(call, tmp_path):
    """The mock driver never returns from a build, so the process cannot exit in the usual way."""
    code = f"""
        import os, signal, numpy as np, polyglaze as pg
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.alarm(100)
        pipeline, pixels = pg.Pipeline().invert(), np.zeros((2, 2), np.uint8)
        try:
            {call}
        except KeyboardInterrupt:
            pass
        else:
            os._exit(1)
        os._exit(0)
    """
    environment = os.environ | {
        "POLYGLAZE_OPENCL_VENDORS": os.environ["POLYGLAZE_TEST_MOCK"],
        "POLYGLAZE_CACHE_DIR": str(tmp_path),
        "POLYGLAZE_PROBE": "off",
        "MOCK_HANG_IN": "build",
    }
    command = [sys.executable, "-c", textwrap.dedent(code)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("hanging") for line in process.stdout)
        process.send_signal(signal.SIGINT)

        assert process.wait() == 0
