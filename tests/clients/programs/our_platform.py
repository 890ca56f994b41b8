"""Finds our platform by name, so that no program here runs on another by mistake."""

import pyopencl as cl


def our_platform():
    return next(platform for platform in cl.get_platforms() if platform.name == "Polyglaze")


def virtual_queue():
    return cl.CommandQueue(cl.Context(our_platform().get_devices()[:1]))
