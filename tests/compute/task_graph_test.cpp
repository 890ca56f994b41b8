// Random work on views of a few buffers, on every device at once, compared with a model that
// does one thing at a time.

#include <array>
#include <random>

#include "support.hpp"

namespace polyglaze::test {
namespace {

using Unsigneds = std::vector<std::uint32_t>;

constexpr std::uint64_t grid_width = 24;
constexpr std::uint64_t grid_height = 10;

/// A view, and where its elements are in the model.
struct Window {
    Buffer view;
    std::vector<std::uint32_t*> cells;

    Unsigneds modeled() const {
        Unsigneds values;
        values.reserve(cells.size());
        for (const std::uint32_t* cell : cells) {
            values.push_back(*cell);
        }
        return values;
    }

    void model(const Unsigneds& values) const {
        for (std::size_t index = 0; index < cells.size(); ++index) {
            *cells[index] = values[index];
        }
    }
};

class RandomWork {
public:
    RandomWork(unsigned seed, std::vector<Device> devices)
        : random_(seed), devices_(std::move(devices)) {
        for (Unsigneds& model : models_) {
            model = numbers(grid_width * grid_height);
            buffers_.push_back(Buffer::from(model).reshape({grid_width, grid_height}, 4));
        }
    }

    void step() {
        // Half of the views have whole rows, and so no gaps.
        const Extent shape(below(2) == 0 ? grid_width : 1 + below(grid_width),
                           1 + below(grid_height));
        const std::size_t buffer = below(buffers_.size());
        const Window to = window(buffer, shape);
        switch (below(10)) {
            case 0: write(to); break;
            case 1: ASSERT_EQ(to.view.read<std::uint32_t>(), to.modeled()); break;
            case 2: fill(to); break;
            case 3: increment_first(to); break;
            case 4:
            case 5: copy(window(below(buffers_.size()), shape), to); break;
            default: mix(window((buffer + 1 + below(3)) % buffers_.size(), shape), to);
        }
    }

    /// Returns the devices that ran kernels.
    std::vector<Device> finish() const {
        for (std::size_t index = 0; index < buffers_.size(); ++index) {
            EXPECT_EQ(buffers_[index].read<std::uint32_t>(), models_.at(index));
        }
        std::vector<Device> used;
        for (const Event& launch : launches_) {
            std::ranges::copy(launch.devices(), std::back_inserter(used));
        }
        return used;
    }

private:
    std::uint64_t below(std::uint64_t count) { return random_() % count; }

    Unsigneds numbers(std::size_t count) {
        Unsigneds values(count);
        std::ranges::generate(values, std::ref(random_));
        return values;
    }

    std::optional<Device> any_device() {
        return below(4) == 0 ? std::nullopt : std::optional(devices_[below(devices_.size())]);
    }

    Window window(std::size_t buffer, const Extent& shape) {
        const std::uint64_t left = below(grid_width - shape.x + 1);
        const std::uint64_t top = below(grid_height - shape.y + 1);
        Window window{buffers_[buffer].crop(Axis::x, left, shape.x).crop(Axis::y, top, shape.y)};
        for (std::uint64_t index = 0; index < shape.x * shape.y; ++index) {
            window.cells.push_back(
                &models_.at(buffer)[(top + index / shape.x) * grid_width + left + index % shape.x]);
        }
        return window;
    }

    void write(const Window& to) {
        to.model(numbers(to.cells.size()));
        to.view.write(to.modeled());
    }

    void fill(const Window& to) {
        const std::uint32_t value = numbers(1)[0];
        to.model(Unsigneds(to.cells.size(), value));
        to.view.fill(Bytes(value), any_device());
    }

    static void increment_first(const Window& to) {
        ++*to.cells.front();
        ++to.view.map(MapMode::read_write).at<std::uint32_t>(0);
    }

    void copy(const Window& from, const Window& to) {
        to.model(from.modeled());
        from.view.copy_to(to.view, any_device());
    }

    /// The kernel writes only one element in three.
    void mix(const Window& from, const Window& to) {
        static const Kernel kernel = glsl(R"(
            layout(local_size_x = 4) in;
            layout(std430) readonly buffer From { uint from[]; };
            layout(std430) writeonly buffer To { uint to[]; };
            uniform uint salt;
            void main() {
                uint i = gl_GlobalInvocationID.x;
                if (i < uint(to.length()) && i % 3u == salt % 3u) to[i] = from[i] * 31u + salt;
            })");
        const std::uint32_t salt = numbers(1)[0];
        for (std::size_t index = salt % 3; index < to.cells.size(); index += 3) {
            *to.cells[index] = *from.cells[index] * 31 + salt;
        }
        LaunchOptions options{devices_, static_cast<Policy>(below(3))};
        if (below(2) == 0) {
            options.devices = {devices_[below(devices_.size())]};
        } else if (below(2) == 0) {
            options.split = Split{.parts = {{"from", 16}, {"to", 16}}};
        }
        launches_.push_back(kernel.launch((to.cells.size() + 3) / 4,
                                          {{"from", from.view}, {"to", to.view}, {"salt", salt}},
                                          options));
    }

    std::mt19937 random_;
    std::vector<Device> devices_;
    std::array<Unsigneds, 4> models_;
    std::vector<Buffer> buffers_;
    std::vector<Event> launches_;
};

TEST_F(Together, RandomTaskGraphsMatchASequentialModel) {
    for (unsigned seed = 1; seed <= 30 && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        // Every other graph gets a memory limit below its buffers' size, so they are often evicted.
        for (const Device& device : devices) {
            device.set_memory_limit(seed % 2 == 1 ? 2048 : 0);
        }
        RandomWork work(seed, devices);
        for (int step = 0; step < 150 && !HasFailure(); ++step) {
            work.step();
        }
        const std::vector<Device> used = work.finish();
        for (const Device& device : devices) {
            EXPECT_GT(std::ranges::count(used, device), 0) << device.info().id;
        }
    }
}

}  // namespace
}  // namespace polyglaze::test
