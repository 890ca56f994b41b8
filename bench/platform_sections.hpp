// The sections of platform_bench. Each prints its figures, and throws if a result is wrong.

#pragma once

#include "platform_devices.hpp"

namespace bench {

// Overheads, in platform_costs.cpp.
void measure_launches(const OurPlatform& platform);
void measure_idling(const OurPlatform& platform);
void measure_memory(const OurPlatform& platform);
void measure_socl(const OurPlatform& platform);

// The gain from several devices, in platform_scaling.cpp.
void measure_scaling(const OurPlatform& platform);

}  // namespace bench
