#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "drivers/vulkan/commands/dispatch.hpp"
#include "drivers/vulkan/commands/queues.hpp"
#include "hal/command_list.hpp"

namespace polyglaze::vulkan {

/// Records commands that end under one fence, on one queue. It holds the lock of the `Queues`.
class Encoder {
public:
    struct Options {
        Engine engine = Engine::kernels;
        hal::ReplayHints hints;
    };

    /// Calls `encode` with an encoder, and returns the fence of its commands. If that raises an
    /// error, what it had recorded has ended. `pinned` finds the buffers behind the host's
    /// addresses.
    template <class Encode>
    static hal::FencePtr run(Queues& queues, BufferIndex& pinned, const Options& options,
                             hal::After after, const Encode& encode) {
        Encoder encoder(queues, pinned, options);
        try {
            encoder.begin(after);
            encode(encoder);
            return encoder.finish();
        } catch (...) {
            encoder.abandon();
            throw;
        }
    }

    /// Makes the next command follow those before it.
    void barrier() { queue_.barrier(); }

    void launch(const hal::Program& program, std::span<const hal::Argument> arguments,
                const hal::Grid& grid);
    void draw(const hal::Program& program, std::span<const hal::Argument> arguments,
              std::span<hal::Memory* const> targets, const hal::Viewport& viewport);
    void upload(const hal::Upload& upload);
    void upload_through_staging(const hal::Upload& upload);
    void download(const hal::Download& download);
    void copy(const hal::Copy& copy);
    void require_zeros(const hal::Memory& memory, const hal::Region& region,
                       const std::string& message);

private:
    Encoder(Queues& queues, BufferIndex& pinned, const Options& options);

    void begin(hal::After after);
    hal::FencePtr finish();
    void abandon() noexcept;

    Dispatch dispatch_of(const hal::Program& program, std::span<const hal::Argument> arguments);
    void note_layout_of(const hal::Memory* memory);
    void copy_to(const hal::Memory& to, const BufferPtr& from, const hal::RowCopy& rows);
    void copy_from(const BufferPtr& to, const hal::Memory& from, const hal::RowCopy& rows);
    void copy_to_staging(const Staging::Slice& to, const hal::Memory& from,
                         const hal::Region& part);
    BufferIndex::Location find_pinned(const hal::Memory& memory, const std::byte* first,
                                      const hal::Region& region) const;

    void submit_chunk(std::uint64_t chunks);

    template <class Transfer>
    void for_each_chunk(const hal::Region& region, const Transfer& transfer);

    Queues& queues_;
    BufferIndex& pinned_;
    Context& context_;
    std::unique_lock<std::mutex> lock_;
    Queue& queue_;
    hal::ReplayHints hints_;
    std::optional<Timer> timer_;
    bool has_transferred_ = false;  // Whether any command touches the host's memory.
};

}  // namespace polyglaze::vulkan
