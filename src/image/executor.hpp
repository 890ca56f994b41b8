#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "image/shell.hpp"
#include "image/tiler.hpp"

namespace polyglaze::image {

/// Runs a plan on one device, as a stream of tiles. Each tile is a few tasks (fill pinned memory,
/// run the passes, empty pinned memory) and the scheduler overlaps those of different tiles.
class Executor {
public:
    struct Options {
        // With neither of these, the result stays on the device.
        std::optional<ImageView> destination;
        const DeviceSource* lent_destination = nullptr;

        std::function<void(double)> progress;
        bool timed = false;
    };

    /// Builds the kernels.
    Executor(const Plan& plan, runtime::DevicePtr device, Options options);

    /// Waits until every task has been issued, and so none uses the caller's memory; also after an
    /// error.
    ~Executor();

    Executor(const Executor&) = delete;
    Executor& operator=(const Executor&) = delete;

    void run(const std::vector<Phase>& phases);

    /// After a run that left its result on the device.
    DeviceSource result() const;

    std::uint64_t programs_compiled() const;

    /// For each pass, if the run was timed.
    const std::vector<double>& kernel_seconds() const { return kernel_seconds_; }

private:
    struct ReadyPass {
        compute::BuiltShader kernel;
        compute::ShaderArguments arguments;
    };

    struct Tile {
        double progress = 0;                      // The share of the job that ends with this tile.
        std::vector<runtime::BufferPtr> staging;  // Kept out of the pool while it is in flight.
        std::vector<runtime::Event> host_tasks;
        std::vector<std::pair<std::size_t, runtime::Event>> kernels;
    };

    void prepare_slot(std::size_t slot);
    void submit_tile(const Phase& phase, const Rect& area, Tile& tile);
    runtime::Event submit_pass(std::size_t index, const Rect& area, std::span<const Piece> pieces);
    void submit_fill(std::size_t slot, const Piece& piece, Tile& tile);
    void submit_drain(std::size_t slot, const Piece& piece, Tile& tile) const;
    void retire_oldest(bool await_device);

    const Plan& plan_;
    runtime::DevicePtr device_;
    Options options_;
    std::vector<ReadyPass> passes_;
    std::vector<Piece> whole_pieces_;          // By slot.
    std::vector<ConstImageView> host_pixels_;  // By slot.
    std::vector<std::vector<std::byte>> snapshots_;
    std::deque<Tile> in_flight_;
    runtime::Event last_kernel_;
    std::vector<double> kernel_seconds_;
};

}  // namespace polyglaze::image
