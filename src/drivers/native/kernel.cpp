#include "drivers/native/kernel.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/lazy.hpp"
#include "base/trace.hpp"
#include "drivers/native/thread_pool.hpp"
#include "hal/memory.hpp"
#include "os/resource_limits.hpp"
#include "os/thread_slot.hpp"

namespace polyglaze::native {
namespace {

/// A thread takes this share of what would be left for it, so chunks shrink toward the end of a
/// launch, and all threads finish at nearly the same time.
constexpr std::uint64_t chunks_per_share = 4;

/// A launch has at most this many ranges. Further threads share them.
constexpr unsigned max_ranges = 16;

/// While a thread works alone, it looks at the clock after chunks that grow by this factor.
constexpr std::uint64_t growth_of_lone_chunks = 16;

/// A thread keeps up to so much scratch memory between launches.
constexpr std::uint64_t max_kept_scratch_bytes = 16 << 20;

/// The scratch memory of all a launch's threads is at most one part in so many of what is left.
constexpr std::uint64_t memory_parts_for_scratch = 4;

/// How many of `threads` can each have so much scratch memory. At least 1.
unsigned threads_that_fit(unsigned threads, std::uint64_t scratch_bytes) {
    if (threads == 1 || scratch_bytes <= max_kept_scratch_bytes) {
        return threads;
    }
    const std::uint64_t fitting = os::available_memory() / memory_parts_for_scratch / scratch_bytes;
    return static_cast<unsigned>(std::clamp<std::uint64_t>(fitting, 1, threads));
}

/// The calling thread's scratch memory, for the duration of one launch.
class Scratch {
public:
    /// Raises `out_of_memory`.
    explicit Scratch(std::uint64_t bytes) : block_(block_of_this_thread()) {
        if (!block_.memory || block_.bytes < bytes) {
            block_ = {};
            block_ = {hal::allocate_on_heap(bytes), bytes};
        }
    }

    ~Scratch() {
        if (block_.bytes > max_kept_scratch_bytes) {
            block_ = {};
        }
    }

    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    std::byte* data() const { return block_.memory->host_address(); }

private:
    struct Block {
        std::unique_ptr<hal::Memory> memory;
        std::uint64_t bytes = 0;
    };

    static void destroy(void* block) {
        const std::unique_ptr<Block> owner(static_cast<Block*>(block));
    }

    static Block& block_of_this_thread() {
        static base::Lazy<os::ThreadSlot> lazy_slot;
        const os::ThreadSlot& slot =
            lazy_slot.get([] { return std::make_unique<os::ThreadSlot>(destroy); });
        if (slot.get() != nullptr) {
            return *static_cast<Block*>(slot.get());
        }
        auto block = std::make_unique<Block>();
        slot.set(block.get());
        return *block.release();
    }

    Block& block_;
};

/// Consecutive work groups, which threads take from the front. It fills a cache line.
struct alignas(64) GroupRange {
    std::atomic<std::uint64_t> next = 0;
    std::uint64_t end = 0;
};

/// One launch. Each thread starts with a range of its own, so that threads seldom write near
/// each other, and then helps with the others. The calling thread goes through them in order, so a
/// work group may wait for an earlier one.
class GridRun final : public ThreadPool::Work {
public:
    GridRun(const MachineCode& code, const hal::CpuBuffer* buffers, const void* words,
            const std::array<std::uint64_t, 3>& groups)
        : code_(code),
          buffers_(buffers),
          words_(words),
          groups_(groups),
          total_(groups[0] * groups[1] * groups[2]),
          scratch_bytes_(code.scratch_bytes(words)) {}

    /// Safe from any thread.
    void interrupt() { is_interrupted_ = true; }
    bool is_interrupted() const { return is_interrupted_; }

    /// Runs the launch from the calling thread. That works alone until the time that is left, by
    /// the estimate and then by its own measurements, is worth sharing. Returns a new estimate.
    double lead(double seconds_per_group) {
        ThreadPool& pool = ThreadPool::of_process();
        const Scratch scratch(scratch_bytes_);
        const auto start = base::Clock::now();
        const auto elapsed = [&] { return base::Interval{start, base::Clock::now()}.seconds(); };
        std::uint64_t done = 0;
        for (std::uint64_t chunk = 1; done < total_; chunk *= growth_of_lone_chunks) {
            const std::uint64_t left = total_ - done;
            const double seconds = seconds_per_group * static_cast<double>(left);
            threads_ = threads_that_fit(pool.threads_for(seconds, left), scratch_bytes_);
            if (threads_ > 1) {
                divide_from(done);
                const ThreadPool::Invitation invitation(pool, *this, threads_ - 1);
                done += run_shares(0, scratch);
                return done > 0 ? elapsed() / static_cast<double>(done) : seconds_per_group;
            }
            const std::uint64_t end = done + std::min(chunk, left);
            run_groups(done, end, scratch);
            done = end;
            seconds_per_group = elapsed() / static_cast<double>(done);
        }
        pool.note_lone_work(seconds_per_group * static_cast<double>(total_));
        return seconds_per_group;
    }

    void help() noexcept override {
        try {
            run_shares(++helpers_, Scratch(scratch_bytes_));
        } catch (const std::exception&) {
            // Without scratch memory, this thread leaves the work to the others.
        }
    }

private:
    unsigned range_count() const { return std::min(threads_, max_ranges); }

    /// Divides the groups from `first` on evenly among the ranges.
    void divide_from(std::uint64_t first) {
        for (unsigned index = 0; index < range_count(); ++index) {
            ranges_[index].next.store(first, std::memory_order_relaxed);
            first += (total_ - first) / (range_count() - index);
            ranges_[index].end = first;
        }
    }

    /// Runs chunks until none is left. Returns the number of groups in them.
    std::uint64_t run_shares(unsigned thread, const Scratch& scratch) {
        const std::uint64_t chunks = chunks_per_share * threads_ / range_count();
        std::uint64_t done = 0;
        for (unsigned step = 0; step < range_count(); ++step) {
            auto& [next, end] = ranges_[(thread + step) % range_count()];
            for (std::uint64_t seen = next; seen < end; seen = next) {
                const std::uint64_t wanted = std::max<std::uint64_t>((end - seen) / chunks, 1);
                const std::uint64_t first = std::min(next.fetch_add(wanted), end);
                const std::uint64_t count = std::min(wanted, end - first);
                run_groups(first, first + count, scratch);
                done += count;
            }
        }
        return done;
    }

    void run_groups(std::uint64_t first, std::uint64_t end, const Scratch& scratch) const {
        for (std::uint64_t index = first; index < end && !is_interrupted_;) {
            const std::uint64_t x = index % groups_[0];
            const std::uint64_t row = index / groups_[0];
            const hal::CpuGroups along_row{
                .x = static_cast<std::uint32_t>(x),
                .y = static_cast<std::uint32_t>(row % groups_[1]),
                .z = static_cast<std::uint32_t>(row / groups_[1]),
                .count = static_cast<std::uint32_t>(std::min(end - index, groups_[0] - x)),
                .interrupted = &is_interrupted_};
            code_.run(buffers_, words_, along_row, scratch.data());
            index += along_row.count;
        }
    }

    const MachineCode& code_;
    const hal::CpuBuffer* buffers_;
    const void* words_;
    std::array<std::uint64_t, 3> groups_;
    std::uint64_t total_;
    std::uint64_t scratch_bytes_;
    unsigned threads_ = 1;
    std::atomic<unsigned> helpers_ = 0;
    std::atomic<bool> is_interrupted_ = false;
    std::array<GroupRange, max_ranges> ranges_;
};

std::string binary_from(const hal::ProgramSource& source, const hal::CodeTarget& target) {
    return source.format == hal::CodeFormat::driver_binary
               ? source.bytes
               : compile_to_binary(source.bytes, target);
}

}  // namespace

Kernel::Kernel(const hal::ProgramSource& source, const hal::CodeTarget& target)
    : Program(source.layout), binary_(binary_from(source, target)), code_(binary_, target) {}

void Kernel::run(const hal::CpuBuffer* buffers, const void* words, const hal::Grid& grid) {
    GridRun run(code_, buffers, words, grid.groups);
    const std::stop_callback on_stop(grid.interruption, [&] { run.interrupt(); });
    const double estimate = run.lead(seconds_per_group_.load(std::memory_order_relaxed));
    if (run.is_interrupted()) {
        base::fail(ErrorCode::cancelled, "the launch was interrupted");
    }
    seconds_per_group_.store(estimate, std::memory_order_relaxed);
}

}  // namespace polyglaze::native
