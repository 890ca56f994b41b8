#pragma once

#include "drivers/opencl/fence.hpp"

// Each enqueues one command, and returns its event. An image moves whole.

namespace polyglaze::opencl {

Event upload(const Queue& queue, hal::Memory& to, const std::byte* from, const hal::Region& region,
             const WaitList& waits);
Event download(const Queue& queue, std::byte* to, hal::Memory& from, const hal::Region& region,
               const WaitList& waits);
Event copy(const Queue& queue, hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
           const WaitList& waits);

}  // namespace polyglaze::opencl
