#include "drivers/native/device.hpp"

#include <cstring>
#include <utility>

#include "base/fail.hpp"
#include "drivers/native/kernel.hpp"

namespace polyglaze::native {
namespace {

class HostBuffer final : public hal::Memory {
public:
    explicit HostBuffer(std::uint64_t bytes)
        : owned_(hal::allocate_on_heap(bytes)), buffer_{owned_->host_address(), bytes} {}

    /// Somebody else owns the memory.
    explicit HostBuffer(const hal::CpuBuffer& buffer) : buffer_(buffer) {}

    std::byte* host_address() override { return buffer_.data; }
    bool may_be_destroyed_in_use() const override { return true; }

    const hal::CpuBuffer& buffer() const { return buffer_; }

private:
    std::unique_ptr<hal::Memory> owned_;
    hal::CpuBuffer buffer_;
};

class EndedFence final : public hal::Fence {
public:
    explicit EndedFence(const base::Interval& time) : time_(time) {}

    void wait() override {}
    bool finished() override { return true; }
    bool can_be_polled() const override { return true; }
    bool survives_fork() const override { return true; }
    base::Interval timing() override { return time_; }

private:
    base::Interval time_;
};

/// Each command, with the operands of the `hal::Device` function of its name.
struct HostCommands {
    static void copy_rows(std::byte* to, const std::byte* from, const hal::RowCopy& rows) {
        to += rows.to.offset;
        from += rows.from.offset;
        // A transfer of memory that kernels use in place has nothing to do.
        for (std::uint64_t row = 0; to != from && row < rows.rows; ++row) {
            std::memmove(to + row * rows.to.pitch, from + row * rows.from.pitch, rows.row_bytes);
        }
    }

    static void launch(hal::Program& program, std::span<const hal::Argument> arguments,
                       const hal::Grid& grid) {
        base::SmallVector<hal::CpuBuffer, 48> buffers;
        const void* words = nullptr;
        for (const hal::Argument& argument : arguments) {
            if (auto* const* memory = std::get_if<hal::Memory*>(&argument)) {
                buffers.push_back(static_cast<const HostBuffer*>(*memory)->buffer());
            } else {
                words = std::get<std::span<const std::byte>>(argument).data();
            }
        }
        static_cast<Kernel&>(program).run(buffers.data(), words, grid);
    }

    void operator()(const hal::Launch& command) const {
        launch(*command.program, command.arguments, command.grid);
    }

    void operator()(const hal::Draw& /*command*/) const {
        base::fail(ErrorCode::unsupported, "the device cannot draw");
    }

    void operator()(const hal::Upload& command) const {
        const auto& [offset, row_bytes, rows, device_pitch, host_pitch] = command.region;
        copy_rows(command.to->host_address(), command.from,
                  {{offset, device_pitch}, {0, host_pitch}, row_bytes, rows});
    }

    void operator()(const hal::Download& command) const {
        const auto& [offset, row_bytes, rows, device_pitch, host_pitch] = command.region;
        copy_rows(command.to, command.from->host_address(),
                  {{0, host_pitch}, {offset, device_pitch}, row_bytes, rows});
    }

    void operator()(const hal::Copy& command) const {
        copy_rows(command.to->host_address(), command.from->host_address(), command.rows);
    }
};

/// Does the work, and returns a fence with its times.
template <class Work>
hal::FencePtr with_fence(const Work& work) {
    const auto start = base::Clock::now();
    work();
    return hal::make_fence<EndedFence>(base::Interval{start, base::Clock::now()});
}

class HostCommandList final : public hal::CommandList {
public:
    using CommandList::CommandList;

    hal::FencePtr replay(hal::After /*after*/, hal::ReplayHints hints) override {
        if (hints.timed) {
            return with_fence([this] { run_all(); });
        }
        run_all();
        return untimed_;
    }

private:
    void run_all() const {
        for (const hal::Command& command : commands()) {
            std::visit(HostCommands(), command);
        }
    }

    hal::FencePtr untimed_ = with_fence([] {});
};

class HostDevice final : public hal::Device {
public:
    explicit HostDevice(hal::CodeTarget target) : target_(std::move(target)) {}

    std::unique_ptr<hal::Memory> allocate(std::uint64_t bytes) override {
        return std::make_unique<HostBuffer>(bytes);
    }

    std::unique_ptr<hal::Memory> allocate_pinned(std::uint64_t bytes) override {
        return allocate(bytes);
    }

    std::unique_ptr<hal::Memory> import_memory(const hal::ExternalMemory& memory) override {
        if (const auto* bytes = std::get_if<hal::HostBytes>(&memory.handle)) {
            return std::make_unique<HostBuffer>(hal::CpuBuffer{bytes->address, memory.bytes});
        }
        return Device::import_memory(memory);
    }

    std::unique_ptr<hal::Program> build(const hal::ProgramSource& source) override {
        return std::make_unique<Kernel>(source, target_);
    }

    hal::FencePtr upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                         hal::After /*after*/) override {
        return with_fence([&] { HostCommands()(hal::Upload{&to, from, region}); });
    }

    hal::FencePtr download(std::byte* to, hal::Memory& from, const hal::Region& region,
                           hal::After /*after*/) override {
        return with_fence([&] { HostCommands()(hal::Download{to, &from, region}); });
    }

    hal::FencePtr copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                       hal::After /*after*/) override {
        return with_fence([&] { HostCommands()(hal::Copy{&to, &from, rows}); });
    }

    hal::FencePtr launch(hal::Program& program, std::span<const hal::Argument> arguments,
                         const hal::Grid& grid, hal::After /*after*/) override {
        return with_fence([&] { HostCommands::launch(program, arguments, grid); });
    }

    std::unique_ptr<hal::CommandList> record(std::vector<hal::Command> commands) override {
        return std::make_unique<HostCommandList>(*this, std::move(commands));
    }

private:
    hal::CodeTarget target_;
};

}  // namespace

std::unique_ptr<hal::Device> open_device(const hal::CodeTarget& target) {
    return std::make_unique<HostDevice>(target);
}

}  // namespace polyglaze::native
