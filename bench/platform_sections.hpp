#pragma once

#include "platform_devices.hpp"

// The sections of platform_bench. Each prints its figures, and raises an error for a wrong result.

namespace bench {

// What the platform costs, in platform_costs.cpp.
void measure_launches(const OurPlatform& platform);
void measure_idling(const OurPlatform& platform);
void measure_memory(const OurPlatform& platform);
void measure_socl(const OurPlatform& platform);

// What it gains, in platform_scaling.cpp.
void measure_scaling(const OurPlatform& platform);

}  // namespace bench
