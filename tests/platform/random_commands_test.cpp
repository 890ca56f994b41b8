// Random commands on all devices must give the same results as doing them one by one on the host.

#include <deque>
#include <random>
#include <span>

#include "platform_case.hpp"

namespace platform_test {
namespace {

class RandomRun {
public:
    RandomRun(unsigned seed, cl_context_properties policy)
        : random_(seed), bench_(all_devices(), policy) {
        for (const cl::Device& device : all_devices()) {
            queues_.emplace_back(bench_.context, device);
        }
        queues_.emplace_back(bench_.context, all_devices().front(),
                             CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        for (cl_uint index = 0; index < 4; ++index) {
            const Words& words = models_.emplace_back(counting(parts * part, index));
            wholes_.push_back(index % 2 == 0 ? bench_.buffer_of(words)
                                             : bench_.plain_buffer_of(words));
        }
    }

    void add_command() {
        if (below(4) == 0) {
            queue_ = below(queues_.size());
            waits_ = {last_};
        } else {
            const bool is_in_order = queue_ + 1 < queues_.size();
            waits_ = is_in_order ? std::vector<cl::Event>() : std::vector{last_};
        }
        std::erase(waits_, cl::Event());
        constexpr std::array commands{&RandomRun::step_up, &RandomRun::step_up, &RandomRun::add,
                                      &RandomRun::fill,    &RandomRun::copy,    &RandomRun::write,
                                      &RandomRun::read,    &RandomRun::map};
        (this->*commands.at(below(commands.size())))(pick());
    }

    void check() {
        last_.wait();
        for (const auto& [got, expected] : reads_) {
            EXPECT_EQ(got, expected);
        }
        for (std::size_t index = 0; index < wholes_.size(); ++index) {
            EXPECT_EQ(bench_.read(wholes_[index]), models_[index]);
        }
    }

private:
    static constexpr std::size_t parts = 3;
    static constexpr std::size_t part = 256;  // Words. Every device can start a sub-buffer there.

    struct View {
        cl::Buffer buffer;
        std::span<cl_uint> model;
    };

    std::size_t below(std::size_t limit) { return random_() % limit; }
    const cl::CommandQueue& queue() const { return queues_[queue_]; }

    View view_of(std::size_t index) {
        if (below(3) == 0) {
            return {wholes_[index], models_[index]};
        }
        const std::size_t first = below(parts) * part;
        const cl_buffer_region region{first * word, part * word};
        return {wholes_[index].createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region),
                std::span(models_[index]).subspan(first, part)};
    }

    View pick() { return view_of(picked_ = below(wholes_.size())); }
    View pick_another() {
        return view_of((picked_ + 1 + below(wholes_.size() - 1)) % wholes_.size());
    }

    void step_up(const View& view) {
        const auto addend = static_cast<cl_uint>(below(100));
        const cl::Kernel kernel = Workbench::kernel_of(program_, "step_up", view.buffer, addend);
        last_ = Workbench::launch_on(queue(), kernel, part, waits_);
        for (cl_uint& value : view.model.first(part)) {
            value = value * 3 + addend;
        }
    }

    void add(const View& out) {
        const View in = pick_another();
        const cl::Kernel kernel = Workbench::kernel_of(program_, "add", in.buffer, out.buffer);
        last_ = Workbench::launch_on(queue(), kernel, part, waits_);
        std::ranges::transform(in.model.first(part), out.model, out.model.begin(), std::plus());
    }

    void fill(const View& view) {
        const std::size_t first = below(view.model.size() - 8);
        const auto value = static_cast<cl_uint>(random_());
        queue().enqueueFillBuffer(view.buffer, value, first * word, 8 * word, &waits_, &last_);
        std::ranges::fill(view.model.subspan(first, 8), value);
    }

    void copy(const View& to) {
        const View from = pick_another();
        const std::size_t shift = below(100);
        queue().enqueueCopyBuffer(from.buffer, to.buffer, shift * word, 0, 100 * word, &waits_,
                                  &last_);
        std::ranges::copy(from.model.subspan(shift, 100), to.model.begin());
    }

    void write(const View& view) {
        const Words& words = written_.emplace_back(counting(50, below(1000)));
        const std::size_t first = below(view.model.size() - words.size());
        queue().enqueueWriteBuffer(view.buffer, CL_FALSE, first * word, words.size() * word,
                                   words.data(), &waits_, &last_);
        std::ranges::copy(words, view.model.subspan(first).begin());
    }

    void read(const View& view) {
        auto& [got, expected] = reads_.emplace_back(Words(view.model.size()),
                                                    Words(view.model.begin(), view.model.end()));
        queue().enqueueReadBuffer(view.buffer, CL_FALSE, 0, got.size() * word, got.data(), &waits_,
                                  &last_);
    }

    void map(const View& view) {
        const std::size_t at = below(view.model.size());
        auto* const mapped = static_cast<cl_uint*>(
            queue().enqueueMapBuffer(view.buffer, CL_TRUE, CL_MAP_WRITE, at * word, word, &waits_));
        EXPECT_EQ(*mapped, view.model[at]);
        view.model[at] = *mapped = 77;
        queue().enqueueUnmapMemObject(view.buffer, mapped, nullptr, &last_);
    }

    std::mt19937 random_;
    Workbench bench_;
    cl::Program program_ = bench_.built(common_source);
    std::vector<cl::CommandQueue> queues_;  // The last is out of order.
    std::vector<cl::Buffer> wholes_;
    std::deque<Words> models_;
    std::deque<Words> written_;
    std::deque<std::pair<Words, Words>> reads_;
    std::size_t queue_ = 0;
    std::size_t picked_ = 0;
    std::vector<cl::Event> waits_;
    cl::Event last_;
};

TEST(RandomCommands, AgreeWithTheHost) {
    for (unsigned seed = 0; seed < 12 && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        RandomRun run(seed, CL_POLICY_BALANCED_POLYGLAZE + seed % 3);
        for (int count = 0; count < 200; ++count) {
            run.add_command();
        }
        run.check();
    }
}

}  // namespace
}  // namespace platform_test
