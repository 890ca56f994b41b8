#include "run_on_device.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/ir/serialization.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::test {

std::vector<RawBytes> run_on(const runtime::DevicePtr& device, const DeviceRun& run) {
    runtime::Scheduler& scheduler = runtime::scheduler();
    const bool draws = ir::draws(run.kernel.program);
    const std::uint64_t texels = run.buffers.at(0).size() / 4;

    compute::KernelArguments arguments{.words = run.words};
    for (const RawBytes& bytes : run.buffers) {
        const auto texture = draws ? std::optional(hal::Texture{texels, 1}) : std::nullopt;
        const auto buffer = std::make_shared<runtime::Buffer>(bytes.size(), nullptr, texture);
        const runtime::HostAccess access(scheduler, {buffer, runtime::Mode::overwrite});
        std::memcpy(access.bytes().data(), bytes.data(), bytes.size());
        arguments.buffers.push_back(buffer);
    }

    const std::string identity = base::pack(run.kernel.program, run.kernel.options.vectorize);
    const compute::BuiltKernel kernel(
        runtime::cache(), device, identity, [&] { return run.kernel; }, "test");
    const compute::LaunchExtent extent =
        draws ? compute::LaunchExtent(hal::Viewport{0, 0, static_cast<std::int64_t>(texels), 1})
              : kernel.grid({1, 1, 1});
    kernel.submit(scheduler, arguments, extent).wait();

    std::vector<RawBytes> results = run.buffers;
    for (std::size_t slot = 0; slot < results.size(); ++slot) {
        const runtime::HostAccess access(scheduler, {arguments.buffers[slot]});
        std::memcpy(results[slot].data(), access.bytes().data(), results[slot].size());
    }
    return results;
}

}  // namespace polyglaze::test
