// Any graph of tasks must give what running them one by one gives.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <optional>
#include <ostream>

#include "word_tasks.hpp"

namespace polyglaze::test {
namespace {

using runtime::Mode;

constexpr std::size_t buffer_count = 4;
constexpr std::size_t device_count = 3;  // The host and two devices.

enum class Kind {
    task,
    refused_task,
    host_access,
    new_buffer,  ///< Drops a buffer, whose memory goes back to the pools, and fills a new one.
};

struct Use {
    std::size_t buffer = 0;
    Mode mode = Mode::read;
};

struct Step {
    Kind kind = Kind::task;
    std::size_t device = 0;
    std::vector<Use> uses;
};

/// For RapidCheck's counterexamples.
std::ostream& operator<<(std::ostream& out, const Step& step) {
    constexpr std::array kinds{"task", "refused task", "host access", "new buffer"};
    constexpr std::array modes{"read", "write", "overwrite"};
    out << '\n' << kinds.at(static_cast<std::size_t>(step.kind)) << " on device " << step.device;
    for (const Use& use : step.uses) {
        out << ", " << modes.at(static_cast<std::size_t>(use.mode)) << ' ' << use.buffer;
    }
    return out;
}

/// For each step, a hash of all that it read, or nothing if it failed.
using Observations = std::vector<std::optional<std::uint32_t>>;

/// What every step does: hashes what it may read, and writes the hash where it may write.
std::uint32_t perform(const Step& step, std::size_t number, const Operands& operands) {
    auto hash = static_cast<std::uint32_t>(number);
    for (std::size_t i = 0; i < operands.size(); ++i) {
        if (step.uses[i].mode != Mode::overwrite) {
            for (const std::uint32_t word : *operands[i]) {
                hash = (hash ^ word) * 16777619U + 1;
            }
        }
    }
    for (std::size_t i = 0; i < operands.size(); ++i) {
        if (step.uses[i].mode == Mode::overwrite) {
            operands[i]->fill(hash);
        } else if (step.uses[i].mode == Mode::write) {
            operands[i]->at(number % operands[i]->size()) = hash;
        }
    }
    return hash;
}

Observations run_one_by_one(const std::vector<Step>& steps) {
    std::array<Words, buffer_count> contents{};
    std::array<bool, buffer_count> poisoned{};
    Observations seen;
    for (const Step& step : steps) {
        Operands operands;
        bool fails = step.kind == Kind::refused_task;
        for (const auto& [buffer, mode] : step.uses) {
            operands.push_back(&contents.at(buffer));
            fails = fails || (mode != Mode::overwrite && poisoned.at(buffer));
        }
        for (const auto& [buffer, mode] : step.uses) {
            if (mode != Mode::read) {
                poisoned.at(buffer) = fails;
            }
        }
        seen.push_back(fails ? std::nullopt : std::optional(perform(step, seen.size(), operands)));
    }
    return seen;
}

class ScheduledRun {
public:
    /// With `peer_copies`, the second device fetches straight from the first.
    explicit ScheduledRun(bool peer_copies) {
        if (peer_copies) {
            driver_of(devices_.back()).offer_peer_copies();
        }
    }

    Observations run(const std::vector<Step>& steps) {
        seen_.resize(steps.size());
        for (std::size_t number = 0; number < steps.size(); ++number) {
            ignoring_refusal([&] { start(steps[number], number); });
        }
        for (const runtime::Event& event : events_) {
            ignoring_refusal([&] { event.wait(); });
        }
        return seen_;
    }

private:
    /// A step that fails shows as one that saw nothing.
    static void ignoring_refusal(const std::function<void()>& action) {
        try {
            action();
        } catch (const Error& error) {
            RC_ASSERT(error.code() == ErrorCode::out_of_memory);
        }
    }

    void start(const Step& step, std::size_t number) {
        const runtime::DevicePtr& device = devices_.at(step.device);
        if (step.kind == Kind::new_buffer) {
            buffers_.at(step.uses.front().buffer) = word_buffer(device);
        }
        std::vector<runtime::Access> accesses;
        accesses.reserve(step.uses.size());
        for (const auto& [buffer, mode] : step.uses) {
            accesses.push_back({buffers_.at(buffer), mode});
        }
        const Body body = [this, &step, number](const Operands& operands) {
            seen_[number] = perform(step, number, operands);
        };
        if (step.kind == Kind::host_access) {
            const runtime::HostAccess access(scheduler_, accesses.front());
            body({&words_of(access)});
        } else {
            const bool refused = step.kind == Kind::refused_task;
            const runtime::Task task = refused ? refused_task(device) : word_task(device, body);
            events_.push_back(scheduler_.submit(task, accesses));
        }
    }

    Observations seen_;
    std::array<runtime::DevicePtr, device_count> devices_{nullptr, fake_device(), fake_device()};
    std::array<runtime::BufferPtr, buffer_count> buffers_;
    std::vector<runtime::Event> events_;
    runtime::Scheduler scheduler_{3};
};

/// Drawn evenly, however small the test case.
std::size_t any_below(std::size_t count) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, count));
}

Step any_step() {
    Step step;
    step.kind = *rc::gen::weightedElement<Kind>(
        {{16, Kind::task}, {2, Kind::host_access}, {3, Kind::new_buffer}, {1, Kind::refused_task}});
    step.device = any_below(device_count);
    step.uses.resize(step.kind == Kind::task ? 1 + any_below(3) : 1);
    for (Use& use : step.uses) {
        use.buffer = any_below(buffer_count);
        use.mode = step.kind == Kind::new_buffer
                       ? Mode::overwrite
                       : *rc::gen::element(Mode::read, Mode::write, Mode::overwrite);
    }
    return step;
}

/// Makes every buffer first, and reads every buffer last.
std::vector<Step> with_setup_and_readback(std::vector<Step> steps) {
    for (std::size_t buffer = 0; buffer < buffer_count; ++buffer) {
        const Step make{Kind::new_buffer, buffer % device_count, {{buffer, Mode::overwrite}}};
        steps.insert(steps.begin(), make);
        steps.push_back({Kind::host_access, 0, {{buffer, Mode::read}}});
    }
    return steps;
}

TEST(TaskGraph, GivesTheResultOfRunningOneByOne) {
    EXPECT_TRUE(rc::check([] {
        const auto steps = with_setup_and_readback(
            *rc::gen::container<std::vector<Step>>(rc::gen::exec(any_step)));
        const bool same = ScheduledRun(any_below(2) == 1).run(steps) == run_one_by_one(steps);
        RC_ASSERT(same);
    }));
}

}  // namespace
}  // namespace polyglaze::test
