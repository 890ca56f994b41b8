"""Prints every platform's name, and the devices of ours, as JSON."""

import json

import pyopencl as cl
from our_platform import our_platform

platforms = [platform.name for platform in cl.get_platforms()]
devices = [device.name for device in our_platform().get_devices()]
print(json.dumps({"platforms": platforms, "our devices": devices}))
