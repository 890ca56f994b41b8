#include "runtime/devices/probe.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "base/archive.hpp"
#include "base/async.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/fingerprint.hpp"
#include "os/helper_process.hpp"
#include "os/shared_library.hpp"
#include "runtime/devices/probe_messages.hpp"

namespace polyglaze::runtime {
namespace {

constexpr const char* probe_program = "polyglaze-probe";
constexpr std::uint32_t default_probe_seconds = 15;
constexpr std::string_view wrong_pixels = "it gave wrong pixels in a self-test";

/// What is known about one candidate. The default says nothing, so the candidate is trusted.
struct ProbeResult {
    bool was_probed = false;

    /// The system could not load the library. This process still tries, to get the system's reason.
    bool was_unloadable = false;

    std::string refusal;  ///< If not empty, why the library must not be loaded.

    // The labels of its devices.
    std::vector<std::string> accepted;
    std::vector<std::string> rejected;

    // The result is valid for as long as these files have these stamps.
    std::vector<std::string> files;
    std::string stamps;

    static auto fields(auto& self) {
        return std::tie(self.was_probed, self.was_unloadable, self.refusal, self.accepted,
                        self.rejected, self.files, self.stamps);
    }
};

using ProbeResultPtr = std::shared_ptr<const ProbeResult>;
using HelperEnd = os::HelperProcess::End;

/// The messages of one run of the helper.
struct ProbeOutput {
    std::string last_step;  ///< Empty if the helper never started.
    std::vector<std::string> files;
    std::vector<std::string> accepted;
    std::vector<std::string> rejected;
    bool is_unloadable = false;
    bool tested_all = true;
    std::optional<HelperEnd> abnormal_end;
};

std::atomic<std::optional<Probing>> chosen_probing;

Probing probing_mode() {
    if (const std::optional<Probing> chosen = chosen_probing) {
        return *chosen;
    }
    const std::string word = os::environment("POLYGLAZE_PROBE").value_or("once");
    const std::map<std::string, Probing> words{
        {"once", Probing::once}, {"again", Probing::again}, {"off", Probing::off}};
    const auto found = words.find(base::lower_case(word));
    if (found == words.end()) {
        base::fail(ErrorCode::invalid_argument,
                   "POLYGLAZE_PROBE is '{}'; it must be once, again or off", word);
    }
    return found->second;
}

std::uint32_t probe_seconds() {
    constexpr const char* name = "POLYGLAZE_PROBE_SECONDS";
    const std::uint32_t seconds =
        os::environment_number(name, "seconds").value_or(default_probe_seconds);
    if (seconds == 0) {
        base::fail(ErrorCode::invalid_argument, "{} is 0, in which no driver can start", name);
    }
    return seconds;
}

std::string stamps_of(const std::vector<std::string>& files) {
    std::string stamps;
    for (const std::string& file : files) {
        base::append_line(stamps, "{}", os::file_stamp(file));
    }
    return stamps;
}

ProbeOutput run_helper(const drivers::Driver& driver, const drivers::Candidate& candidate,
                       std::uint32_t seconds) {
    std::vector<std::string> command{os::module_folder() / probe_program, candidate.library};
    std::ranges::copy(driver.apis, std::back_inserter(command));
    os::HelperProcess::Settings settings = candidate.environment;
    // The helper gets no cache, so that the driver's compiler is tested too.
    settings.insert({{"POLYGLAZE_PROBE", "off"},
                     {"POLYGLAZE_CACHE_DIR", "/dev/null"},
                     {"POLYGLAZE_TRACE", ""}});
    os::HelperProcess helper(std::move(command), settings);

    ProbeOutput output;
    while (const auto message = helper.receive(std::chrono::seconds(seconds))) {
        std::string text = message->empty() ? "" : message->substr(1);
        switch (static_cast<ProbeMessage>((*message)[0])) {
            case ProbeMessage::step: output.last_step = std::move(text); break;
            case ProbeMessage::unloadable: output.is_unloadable = true; break;
            case ProbeMessage::file: output.files.push_back(std::move(text)); break;
            case ProbeMessage::accepted: output.accepted.push_back(std::move(text)); break;
            case ProbeMessage::untested: output.tested_all = false; break;
            case ProbeMessage::rejected: output.rejected.push_back(std::move(text)); break;
            case ProbeMessage::end: return output;
        }
    }
    output.abnormal_end = helper.end();
    return output;
}

/// Returns why the library must not be loaded, or nothing if it may be.
std::string refusal_from(const ProbeOutput& output, std::uint32_t seconds) {
    if (!output.abnormal_end) {
        return std::string(output.accepted.empty() && !output.rejected.empty() ? wrong_pixels : "");
    }
    const auto& [kind, detail] = *output.abnormal_end;
    if (kind == HelperEnd::Kind::hung) {
        return fmt::format("it hung for {} s {}", seconds, output.last_step);
    }
    return fmt::format("it {} {}{}", kind == HelperEnd::Kind::killed ? "was killed" : "crashed",
                       output.last_step, detail.empty() ? "" : fmt::format(" ({})", detail));
}

ProbeResult result_from(const ProbeOutput& output, const drivers::Candidate& candidate,
                        std::uint32_t seconds) {
    ProbeResult result{.was_probed = output.tested_all && !output.is_unloadable,
                       .was_unloadable = output.is_unloadable,
                       .refusal = refusal_from(output, seconds),
                       .accepted = output.accepted,
                       .rejected = output.rejected,
                       .files = output.files};
    std::ranges::copy(candidate.files, std::back_inserter(result.files));
    std::ranges::copy(os::library_search_paths(candidate.library),
                      std::back_inserter(result.files));
    if (result.was_unloadable || !result.refusal.empty()) {
        // Installing or updating any library may cure the failure, also one that was not reported.
        result.files.emplace_back(os::library_index_file());
    }
    result.stamps = stamps_of(result.files);
    return result;
}

/// Runs the helper. The result goes to disk only if another run would give the same.
Cache::Made<ProbeResult> probe(const drivers::Driver& driver, const drivers::Candidate& candidate) {
    const std::uint32_t seconds = probe_seconds();
    const auto start = base::Clock::now();
    ProbeOutput output;
    try {
        output = run_helper(driver, candidate, seconds);
        // If the application has reaped the helper, its exit status is unknown. We then take it for
        // a crash only if it happens twice.
        if (const auto& end = output.abnormal_end;
            end && end->kind == HelperEnd::Kind::ended && end->detail.empty()) {
            output = run_helper(driver, candidate, seconds);
        }
    } catch (const Error&) {
        // A helper that cannot be started says nothing about the driver.
    }
    base::trace().add_here("probe " + candidate.name, start);
    if (output.last_step.empty()) {
        return {std::make_shared<const ProbeResult>()};
    }
    const ProbeResult result = result_from(output, candidate, seconds);
    const bool is_repeatable = output.abnormal_end
                                   ? output.abnormal_end->kind != HelperEnd::Kind::killed
                                   : output.tested_all;
    return {std::make_shared<const ProbeResult>(result), is_repeatable ? base::pack(result) : ""};
}

ProbeResultPtr restore_probe_result(std::string_view bytes) {
    auto result = std::make_shared<const ProbeResult>(base::Unpacker(bytes).next<ProbeResult>());
    if (result->stamps != stamps_of(result->files)) {
        base::fail(ErrorCode::io, "the driver's files have changed");
    }
    return result;
}

ProbeResultPtr cached_probe(Cache& cache, const drivers::Driver& driver,
                            const drivers::Candidate& candidate, Probing mode) {
    const Cache::Key key{base::pack(std::string("a probe's result"), candidate.name,
                                    candidate.library, os::driver_settings_fingerprint()),
                         static_cast<std::uint64_t>(mode)};
    return cache.get<ProbeResult>(
        key, [&] { return probe(driver, candidate); },
        mode == Probing::once ? restore_probe_result : nullptr);
}

/// Probes the candidates side by side: the first on this thread, and each other on its own.
std::vector<ProbeResultPtr> probe_all(Cache& cache, const drivers::Driver& driver,
                                      const std::vector<drivers::Candidate>& candidates) {
    if (candidates.empty()) {
        return {};
    }
    const Probing mode = probing_mode();
    if (mode == Probing::off) {
        return std::vector(candidates.size(), std::make_shared<const ProbeResult>());
    }
    const auto probe_one = [&](std::size_t index) {
        return cached_probe(cache, driver, candidates[index], mode);
    };
    std::vector<std::future<ProbeResultPtr>> others;
    for (std::size_t index = 1; index < candidates.size(); ++index) {
        others.push_back(base::start_async([&probe_one, index] { return probe_one(index); }));
    }
    std::vector<ProbeResultPtr> results{probe_one(0)};
    std::ranges::transform(others, std::back_inserter(results), &std::future<ProbeResultPtr>::get);
    return results;
}

UnusableDriver skipped(std::string api, std::string name, std::string_view reason) {
    return {std::move(api), std::move(name),
            fmt::format("{}; to try it again, run 'polyglaze devices --probe-again' or set "
                        "POLYGLAZE_PROBE=again",
                        reason)};
}

/// Whether the candidate has a device that its probe did not see, such as a card added since.
bool has_unprobed_device(const ProbeResult& result, const drivers::Candidate& candidate,
                         const hal::Discovery& found) {
    DeviceLabels labels;
    return std::ranges::any_of(found.adapters, [&](const hal::Adapter& adapter) {
        if (adapter.source != candidate.source) {
            return false;
        }
        const std::string label = labels.next(adapter.info);
        return std::ranges::count(result.accepted, label) == 0 &&
               std::ranges::count(result.rejected, label) == 0;
    });
}

/// Moves the candidate's devices that failed their probe from the adapters to the unusable ones.
void remove_rejected(const ProbeResult& result, const drivers::Driver& driver,
                     const drivers::Candidate& candidate, hal::Discovery& found) {
    const auto is_of_candidate = [&](const hal::Adapter& adapter) {
        return adapter.source == candidate.source;
    };
    if (!result.refusal.empty()) {
        std::erase_if(found.adapters, is_of_candidate);
        found.unusable.push_back(skipped(driver.name, candidate.name, result.refusal));
        return;
    }
    DeviceLabels labels;
    for (hal::Adapter& adapter : std::exchange(found.adapters, {})) {
        hal::Description& info = adapter.info;
        info.was_probed |= is_of_candidate(adapter) && result.was_probed;
        if (is_of_candidate(adapter) &&
            std::ranges::count(result.rejected, labels.next(info)) > 0) {
            found.unusable.push_back(skipped(info.api, info.name, wrong_pixels));
        } else {
            found.adapters.push_back(std::move(adapter));
        }
    }
}

}  // namespace

hal::Discovery discover_safely(Cache& cache, const drivers::Driver& driver,
                               const drivers::Search& search) {
    const std::vector<drivers::Candidate> candidates =
        driver.candidates ? driver.candidates(search) : std::vector<drivers::Candidate>();
    const std::vector<ProbeResultPtr> results = probe_all(cache, driver, candidates);
    drivers::Sources trusted;
    for (std::size_t index = 0; index < candidates.size(); ++index) {
        if (results[index]->refusal.empty()) {
            trusted.insert(candidates[index].source);
        }
    }
    hal::Discovery found = driver.discover(search, trusted);
    for (std::size_t index = 0; index < candidates.size(); ++index) {
        ProbeResultPtr result = results[index];
        const bool lists_all_devices = result->was_probed || result->was_unloadable;
        if (lists_all_devices && has_unprobed_device(*result, candidates[index], found)) {
            result = cached_probe(cache, driver, candidates[index], Probing::again);
        }
        remove_rejected(*result, driver, candidates[index], found);
    }
    return found;
}

void set_probing(Probing probing) noexcept {
    chosen_probing = probing;
}

}  // namespace polyglaze::runtime
