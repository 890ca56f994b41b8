#pragma once

#include "polyglaze/buffer.hpp"
#include "polyglaze/device.hpp"
#include "polyglaze/diagnostics.hpp"
#include "polyglaze/embedding.hpp"
#include "polyglaze/error.hpp"
#include "polyglaze/filter.hpp"
#include "polyglaze/image.hpp"
#include "polyglaze/kernel.hpp"
#include "polyglaze/native.hpp"
#include "polyglaze/pixels.hpp"
#include "polyglaze/region.hpp"
#include "polyglaze/render.hpp"
