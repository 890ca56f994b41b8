#include "runtime/devices/probe.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "base/archive.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/fingerprint.hpp"
#include "os/shared_library.hpp"
#include "runtime/devices/probe_messages.hpp"

namespace polyglaze::runtime {
namespace {

constexpr const char* probe_program = "polyglaze-probe";
constexpr std::uint32_t default_probe_seconds = 15;
constexpr std::string_view wrong_pixels = "it gave wrong pixels in a self-test";

struct ProbeResult {
    bool was_probed = false;
    bool was_unloadable = false;        ///< It may still be tried, which gives the reason.
    std::string refusal;                ///< Why it must not be loaded, if it must not.
    std::vector<std::string> accepted;  ///< The labels of devices.
    std::vector<std::string> rejected;
    std::vector<std::string> files;  ///< It holds until one of them changes.
    std::string stamps;

    static auto fields(auto& self) {
        return std::tie(self.was_probed, self.was_unloadable, self.refusal, self.accepted,
                        self.rejected, self.files, self.stamps);
    }
};

using Kind = os::HelperProcess::End::Kind;
using VerdictPtr = std::shared_ptr<const ProbeResult>;

std::atomic<std::optional<Probing>> chosen_probing;

Probing probing() {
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

/// What has been heard from one helper.
struct ProbeOutput {
    std::string step;  ///< Empty until the helper has started.
    std::vector<std::string> files;
    std::vector<std::string> accepted;
    std::vector<std::string> rejected;
    bool is_unloadable = false;
    bool is_complete = true;
    std::optional<os::HelperProcess::End> sudden_end;
};

ProbeOutput hear(const DriverCandidate& suspect, std::uint32_t seconds) {
    std::vector<std::string> command{os::module_folder() / probe_program, suspect.library};
    std::ranges::copy(suspect.device_apis, std::back_inserter(command));
    os::HelperProcess::Settings settings = suspect.settings;
    // With no cache, the driver has to build.
    settings.insert({{"POLYGLAZE_PROBE", "off"},
                     {"POLYGLAZE_CACHE_DIR", "/dev/null"},
                     {"POLYGLAZE_TRACE", ""}});
    os::HelperProcess helper(std::move(command), settings);

    ProbeOutput heard;
    while (const auto message = helper.receive(std::chrono::seconds(seconds))) {
        std::string text = message->empty() ? "" : message->substr(1);
        switch (static_cast<ProbeNews>((*message)[0])) {
            case ProbeNews::step: heard.step = std::move(text); break;
            case ProbeNews::unloadable: heard.is_unloadable = true; break;
            case ProbeNews::file: heard.files.push_back(std::move(text)); break;
            case ProbeNews::accepted: heard.accepted.push_back(std::move(text)); break;
            case ProbeNews::untested: heard.is_complete = false; break;
            case ProbeNews::rejected: heard.rejected.push_back(std::move(text)); break;
            case ProbeNews::end: return heard;
        }
    }
    heard.sudden_end = helper.end();
    return heard;
}

std::string refusal_from(const ProbeOutput& heard, std::uint32_t seconds) {
    if (!heard.sudden_end) {
        return std::string(heard.accepted.empty() && !heard.rejected.empty() ? wrong_pixels : "");
    }
    const auto& [kind, detail] = *heard.sudden_end;
    if (kind == Kind::hung) {
        return fmt::format("it hung for {} s {}", seconds, heard.step);
    }
    return fmt::format("it {} {}{}", kind == Kind::killed ? "was killed" : "crashed", heard.step,
                       detail.empty() ? "" : fmt::format(" ({})", detail));
}

ProbeResult verdict_from(const ProbeOutput& heard, const DriverCandidate& suspect,
                         std::uint32_t seconds) {
    ProbeResult verdict{.was_probed = heard.is_complete && !heard.is_unloadable,
                        .was_unloadable = heard.is_unloadable,
                        .refusal = refusal_from(heard, seconds),
                        .accepted = heard.accepted,
                        .rejected = heard.rejected,
                        .files = heard.files};
    std::ranges::copy(suspect.files, std::back_inserter(verdict.files));
    std::ranges::copy(os::library_search_paths(suspect.library), std::back_inserter(verdict.files));
    if (verdict.was_unloadable || !verdict.refusal.empty()) {
        // What it lacks or trips over may be mended by a file that it has not told of.
        verdict.files.emplace_back(os::library_index_file());
    }
    verdict.stamps = stamps_of(verdict.files);
    return verdict;
}

Cache::Made<ProbeResult> probe(const DriverCandidate& suspect) {
    const std::uint32_t seconds = probe_seconds();
    const auto start = base::Clock::now();
    ProbeOutput heard;
    try {
        heard = hear(suspect, seconds);
        // If the application has taken the status, only a second death shows a crash.
        if (const auto& end = heard.sudden_end;
            end && end->kind == Kind::ended && end->detail.empty()) {
            heard = hear(suspect, seconds);
        }
    } catch (const Error&) {
        // That no helper can be started says nothing about the driver.
    }
    base::trace().add_here("probe " + suspect.name, start);
    if (heard.step.empty()) {
        return {std::make_shared<const ProbeResult>()};
    }
    const ProbeResult verdict = verdict_from(heard, suspect, seconds);
    const bool lasts =
        heard.sudden_end ? heard.sudden_end->kind != Kind::killed : heard.is_complete;
    return {std::make_shared<const ProbeResult>(verdict), lasts ? base::pack(verdict) : ""};
}

VerdictPtr restore_verdict(std::string_view bytes) {
    auto verdict = std::make_shared<const ProbeResult>(base::Unpacker(bytes).next<ProbeResult>());
    if (verdict->stamps != stamps_of(verdict->files)) {
        base::fail(ErrorCode::io, "the driver's files have changed");
    }
    return verdict;
}

VerdictPtr verdict_on(Cache& cache, const DriverCandidate& suspect, Probing when) {
    if (when == Probing::off) {
        return std::make_shared<const ProbeResult>();
    }
    const Cache::Key key{base::pack(std::string("a verdict"), suspect.name, suspect.library,
                                    os::driver_settings_fingerprint()),
                         static_cast<std::uint64_t>(when)};
    return cache.get<ProbeResult>(
        key, [&] { return probe(suspect); }, when == Probing::once ? restore_verdict : nullptr);
}

/// They are probed side by side, on as many threads as can be had.
std::vector<VerdictPtr> verdicts_on(Cache& cache, std::span<const DriverCandidate> suspects) {
    std::vector<std::future<VerdictPtr>> probes;
    for (const DriverCandidate& suspect : suspects) {
        const auto policy =
            probes.empty() ? std::launch::deferred : std::launch::deferred | std::launch::async;
        probes.push_back(
            std::async(policy, verdict_on, std::ref(cache), std::cref(suspect), probing()));
    }
    std::vector<VerdictPtr> verdicts(probes.size());
    std::ranges::transform(probes, verdicts.begin(), &std::future<VerdictPtr>::get);
    return verdicts;
}

UnusableDriver skipped(std::string api, std::string name, std::string_view reason) {
    return {std::move(api), std::move(name),
            fmt::format("{}; to try it again, run 'polyglaze devices --probe-again' or set "
                        "POLYGLAZE_PROBE=again",
                        reason)};
}

/// Such as a card that has been added since.
bool has_strangers(const ProbeResult& verdict, const DriverCandidate& suspect,
                   const hal::Discovery& found) {
    DeviceLabels labels;
    return std::ranges::any_of(found.adapters, [&](const hal::Adapter& adapter) {
        if (adapter.source != suspect.source) {
            return false;
        }
        const std::string label = labels.next(adapter.info);
        return std::ranges::count(verdict.accepted, label) == 0 &&
               std::ranges::count(verdict.rejected, label) == 0;
    });
}

void apply(const ProbeResult& verdict, const DriverCandidate& suspect, hal::Discovery& found) {
    const auto is_its_own = [&](const hal::Adapter& adapter) {
        return adapter.source == suspect.source;
    };
    if (!verdict.refusal.empty()) {
        std::erase_if(found.adapters, is_its_own);
        found.unusable.push_back(skipped(suspect.api, suspect.name, verdict.refusal));
        return;
    }
    DeviceLabels labels;
    for (hal::Adapter& adapter : std::exchange(found.adapters, {})) {
        hal::Description& info = adapter.info;
        info.was_probed |= is_its_own(adapter) && verdict.was_probed;
        if (is_its_own(adapter) && std::ranges::count(verdict.rejected, labels.next(info)) > 0) {
            found.unusable.push_back(skipped(info.api, info.name, wrong_pixels));
        } else {
            found.adapters.push_back(std::move(adapter));
        }
    }
}

}  // namespace

hal::Discovery discover_safely(Cache& cache, std::span<const DriverCandidate> suspects,
                               const std::function<hal::Discovery(const Sources&)>& discover) {
    const std::vector<VerdictPtr> verdicts = verdicts_on(cache, suspects);
    Sources trusted;
    for (std::size_t index = 0; index < suspects.size(); ++index) {
        if (verdicts[index]->refusal.empty()) {
            trusted.insert(suspects[index].source);
        }
    }
    hal::Discovery found = discover(trusted);
    for (std::size_t index = 0; index < suspects.size(); ++index) {
        VerdictPtr verdict = verdicts[index];
        const bool names_all_devices = verdict->was_probed || verdict->was_unloadable;
        if (names_all_devices && has_strangers(*verdict, suspects[index], found)) {
            verdict = verdict_on(cache, suspects[index], Probing::again);
        }
        apply(*verdict, suspects[index], found);
    }
    return found;
}

void set_probing(Probing probing) noexcept {
    chosen_probing = probing;
}

}  // namespace polyglaze::runtime
