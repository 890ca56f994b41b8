#include "fake_driver.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "polyglaze/error.hpp"

namespace polyglaze::test {
namespace {

class FakeMemory final : public hal::Memory {
public:
    FakeMemory(std::uint64_t size, bool pinned) : bytes_(size, std::byte{0xCD}), pinned_(pinned) {}

    std::byte* host_address() override { return pinned_ ? data() : nullptr; }
    std::byte* data() { return bytes_.data(); }

private:
    std::vector<std::byte> bytes_;
    bool pinned_;
};

class FakeExternalMemory final : public hal::Memory {
public:
    explicit FakeExternalMemory(std::byte* address) : address_(address) {}

    std::byte* host_address() override { return address_; }
    bool may_be_destroyed_in_use() const override { return true; }

private:
    std::byte* address_;
};

class FakeProgram final : public hal::Program {
public:
    explicit FakeProgram(const hal::ProgramSource& source)
        : Program(source.layout), text_(source.bytes) {}
    std::string binary() override { return text_; }

private:
    std::string text_;
};

void copy_rows(std::byte* to, std::uint64_t to_pitch, const std::byte* from,
               std::uint64_t from_pitch, const hal::Region& region) {
    for (std::uint64_t row = 0; row < region.rows; ++row) {
        std::memcpy(to + row * to_pitch, from + row * from_pitch, region.row_bytes);
    }
}

}  // namespace

/// What a driver shares with its fences, which may outlive it. The mutex guards the commands too.
struct FakeDriver::Engine {
    std::mutex mutex;
    std::condition_variable changed;
    std::vector<std::shared_ptr<Command>> pending;
    bool closing = false;
};

class FakeDriver::Command final : public hal::Fence, public std::enable_shared_from_this<Command> {
public:
    Command(std::shared_ptr<Engine> engine, std::function<void()> work, hal::After after)
        : engine_(std::move(engine)), work_(std::move(work)) {
        for (const hal::FencePtr& fence : after) {
            after_.push_back(std::static_pointer_cast<Command>(fence));
            if (after_.back()->engine_ != engine_) {
                throw std::logic_error("a command was told to follow another device's fence");
            }
        }
    }

    void wait() override {
        std::unique_lock lock(engine_->mutex);
        awaited_ = true;
        engine_->changed.notify_all();
        engine_->changed.wait(lock, [this] { return done_; });
        if (failure_) {
            throw Error(ErrorCode::device_failed, *failure_);
        }
    }

    bool finished() override {
        const std::scoped_lock lock(engine_->mutex);
        return done_;
    }

    base::Interval timing() override {
        wait();
        return {.end = base::Clock::time_point(std::chrono::seconds(1))};
    }

    bool belongs_to(const std::shared_ptr<Engine>& engine) const { return engine_ == engine; }

    // The engine calls these, with its mutex held.

    bool awaited() const { return awaited_; }

    bool can_start() const {
        return std::ranges::all_of(after_, [](const auto& earlier) { return earlier->done_; });
    }

    void execute() {
        try {
            for (const auto& earlier : std::exchange(after_, {})) {
                if (earlier->failure_) {
                    throw std::runtime_error(*earlier->failure_);
                }
            }
            work_();
        } catch (const std::exception& error) {
            failure_ = error.what();
        }
        done_ = true;
    }

private:
    std::shared_ptr<Engine> engine_;
    std::function<void()> work_;
    std::vector<std::shared_ptr<Command>> after_;
    bool awaited_ = false;
    bool done_ = false;
    std::optional<std::string> failure_;
};

FakeDriver::FakeDriver() : engine_(std::make_shared<Engine>()), thread_([this] { serve(); }) {}

FakeDriver::~FakeDriver() {
    {
        const std::scoped_lock lock(engine_->mutex);
        engine_->closing = true;
    }
    engine_->changed.notify_all();
    thread_.join();
    engine_->pending.clear();
}

void FakeDriver::serve() {
    auto& pending = engine_->pending;
    std::unique_lock lock(engine_->mutex);
    while (!engine_->closing) {
        if (std::ranges::none_of(pending, &Command::awaited)) {
            engine_->changed.wait(lock);
            continue;
        }
        const auto newest =
            std::ranges::find_if(pending.rbegin(), pending.rend(), &Command::can_start);
        (*newest)->execute();
        pending.erase(std::next(newest).base());
        engine_->changed.notify_all();
    }
}

hal::FencePtr FakeDriver::queue(std::function<void()> work, hal::After after) {
    auto command = std::make_shared<Command>(engine_, std::move(work), after);
    const std::scoped_lock lock(engine_->mutex);
    return engine_->pending.emplace_back(std::move(command));
}

std::unique_ptr<hal::Memory> FakeDriver::allocate(std::uint64_t bytes) {
    ++counts_.allocations;
    return std::make_unique<FakeMemory>(bytes, false);
}

std::unique_ptr<hal::Memory> FakeDriver::allocate_pinned(std::uint64_t bytes) {
    ++counts_.pinned_allocations;
    return std::make_unique<FakeMemory>(bytes, true);
}

std::unique_ptr<hal::Program> FakeDriver::build(const hal::ProgramSource& source) {
    const bool is_binary = source.format == hal::CodeFormat::driver_binary;
    ++(is_binary ? counts_.loads : counts_.builds);
    if (is_binary && refuses_binaries_) {
        throw Error(ErrorCode::device_failed, "the binary is refused");
    }
    return std::make_unique<FakeProgram>(source);
}

hal::FencePtr FakeDriver::upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                                 hal::After after) {
    ++counts_.uploads;
    std::byte* const first = address_of(to) + region.offset;
    return queue([=] { copy_rows(first, region.device_pitch, from, region.host_pitch, region); },
                 after);
}

hal::FencePtr FakeDriver::download(std::byte* to, hal::Memory& from, const hal::Region& region,
                                   hal::After after) {
    ++counts_.downloads;
    const std::byte* const first = address_of(from) + region.offset;
    return queue([=] { copy_rows(to, region.host_pitch, first, region.device_pitch, region); },
                 after);
}

hal::FencePtr FakeDriver::copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                               hal::After after) {
    std::byte* const target = address_of(to) + rows.to.offset;
    const std::byte* const source = address_of(from) + rows.from.offset;
    const hal::Region region{.row_bytes = rows.row_bytes, .rows = rows.rows};
    return queue([=] { copy_rows(target, rows.to.pitch, source, rows.from.pitch, region); }, after);
}

hal::FencePtr FakeDriver::launch(hal::Program& /*program*/,
                                 std::span<const hal::Argument> /*arguments*/,
                                 const hal::Grid& /*grid*/, hal::After /*after*/) {
    throw std::logic_error("a fake program cannot run: use FakeDriver::queue");
}

hal::FencePtr FakeDriver::copy_from_peer(hal::Memory& to, Device& /*peer*/, hal::Memory& from,
                                         const hal::RowCopy& rows, hal::After after) {
    ++counts_.peer_copies;
    std::vector<hal::FencePtr> own;
    for (const hal::FencePtr& fence : after) {
        const bool is_own = static_cast<const Command&>(*fence).belongs_to(engine_);
        own.push_back(is_own ? fence : queue([fence] { fence->wait(); }));
    }
    return copy(to, from, rows, own);
}

hal::ExternalFence FakeDriver::export_fence(hal::Fence& fence, hal::ExternalFence::Kind kind) {
    return {.kind = kind, .owner = static_cast<Command&>(fence).shared_from_this()};
}

hal::FencePtr FakeDriver::import_fence(const hal::ExternalFence& fence) {
    const auto exported = std::static_pointer_cast<const Command>(fence.owner);
    return queue([foreign = std::const_pointer_cast<Command>(exported)] { foreign->wait(); });
}

std::unique_ptr<hal::Memory> fake_external_memory(std::byte* address) {
    return std::make_unique<FakeExternalMemory>(address);
}

std::byte* address_of(hal::Memory& memory) {
    auto* const fake = dynamic_cast<FakeMemory*>(&memory);
    return fake != nullptr ? fake->data() : memory.host_address();
}

hal::Adapter fake_adapter(std::string name, DeviceKind kind) {
    DeviceInfo info{.api = "fake",
                    .name = std::move(name),
                    .vendor = "Nobody",
                    .driver = "Fake 1.0",
                    .kind = kind,
                    .limits = {.memory = 64 << 20, .max_allocation = 16 << 20}};
    return {{std::move(info)}, [] { return std::make_unique<FakeDriver>(); }};
}

runtime::DevicePtr fake_device(hal::Adapter adapter) {
    return std::make_shared<runtime::Device>(std::move(adapter));
}

FakeDriver& driver_of(const runtime::DevicePtr& device) {
    return dynamic_cast<FakeDriver&>(device->driver());
}

}  // namespace polyglaze::test
