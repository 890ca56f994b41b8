#include "image/pipeline/device_trials.hpp"

#include <algorithm>
#include <future>
#include <limits>
#include <random>
#include <utility>

#include "base/archive.hpp"
#include "base/async.hpp"
#include "image/pipeline/recipe.hpp"
#include "image/render/render.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// A comparison takes turns between two schedules, and each holds its intermediate images.
constexpr std::size_t max_prepared_schedules = 2;

constexpr std::chrono::milliseconds between_polls(20);

/// Ends a trial that has run out of time. It is no `Error`, so nothing takes it for a fault.
struct TrialGivenUp : std::exception {};

double seconds_since(DeviceTrials::Clock::time_point start) {
    return std::chrono::duration<double>(DeviceTrials::Clock::now() - start).count();
}

/// Makes random bits into samples: any integers, or floats from 1/256 to 1.
std::uint64_t as_random_samples(std::uint64_t bits, SampleType type) {
    switch (type) {
        case SampleType::f16: return (bits & 0x1fff'1fff'1fff'1fff) + 0x1c00'1c00'1c00'1c00;
        case SampleType::f32: return (bits & 0x03ff'ffff'03ff'ffff) + 0x3b80'0000'3b80'0000;
        default: return bits;
    }
}

ImageValue noise_value(const Size& size, const PixelFormat& format) {
    const std::uint64_t words = Packing{format}.bytes(size) / sizeof(std::uint64_t) + 1;
    const auto pixels = std::make_shared<std::vector<std::uint64_t>>(words);
    std::mt19937_64 random(words);
    std::ranges::generate(*pixels, [&] { return as_random_samples(random(), format.type); });
    return host_value({pixels->data(), size.width, size.height, format}, pixels);
}

/// A format in which rendering a node's values converts nothing.
PixelFormat unconverted(const PixelFormat& format) {
    return as_plain_data({device_type_for(format.type), format.channels, format.order});
}

ImageValue as_plain_image(NodePtr values, const PixelFormat& format) {
    const PixelFormat plain = unconverted(format);
    return {std::move(values), *plain.encoding, plain};
}

/// Builds that run on other threads. Leaving the scope stops the waiting for them.
class BackgroundBuilds {
public:
    BackgroundBuilds() = default;
    ~BackgroundBuilds() { stop_.request_stop(); }
    BackgroundBuilds(const BackgroundBuilds&) = delete;
    BackgroundBuilds& operator=(const BackgroundBuilds&) = delete;

    /// A build that fails is reported when its schedule runs.
    void start(const ImageValue& image, RenderSettings settings) {
        settings.stop = stop_.get_token();
        settings.poll = nullptr;
        builds_.push_back(base::start_async(
            [image, settings] { prepare_render(image.node, {image.format}, settings); }));
    }

    void wait(const std::function<void()>& poll) const {
        for (const std::future<void>& build : builds_) {
            while (build.wait_for(between_polls) != std::future_status::ready) {
                poll();
            }
        }
    }

private:
    std::vector<std::future<void>> builds_;
    std::stop_source stop_;
};

}  // namespace

DeviceTrials::DeviceTrials(const NodePtr& root, const PixelFormat& format,
                           const Schedule& by_default, Options options)
    : options_(std::move(options)), give_up_at_(std::numeric_limits<double>::infinity()) {
    // Tables are uploaded once in any case.
    const auto on_device = [this](const Node& node) -> NodePtr {
        const auto* host = std::get_if<HostSource>(&node.operation);
        return node.is_stream() || (host != nullptr && !host->owner) ? uploaded(node) : nullptr;
    };
    image_ = as_plain_image(with_nodes_replaced(root, on_device), format);
    default_digest_ = digest_of_result(by_default);
}

NodePtr DeviceTrials::uploaded(const Node& source) {
    const PixelFormat format = unconverted(source.host_format());
    const ImageValue pixels =
        lacks_pixels(source)
            ? noise_value(source.size, format)
            : as_plain_image(std::make_shared<Node>(source.operation, source.size, source.opaque),
                             format);
    const ImageValue kept = render_to_device(pixels, format, settings_for(std::nullopt));
    return std::make_shared<Node>(kept.node->operation, source.size, source.opaque);
}

RenderSettings DeviceTrials::settings_for(const std::optional<Schedule>& schedule) {
    RenderSettings settings = options_.settings;
    settings.progress = nullptr;
    settings.poll = [this] { poll(); };
    if (schedule) {
        settings.request.schedule = [given = *schedule](const GraphShape&,
                                                        const hal::Description&) { return given; };
    }
    return settings;
}

void DeviceTrials::poll() {
    const RenderSettings& settings = options_.settings;
    const double elapsed = seconds_since(options_.start);
    try {
        if (settings.stop.stop_requested()) {
            base::fail(ErrorCode::cancelled, "tuning was cancelled");
        }
        if (settings.poll) {
            settings.poll();
        }
        if (settings.progress && elapsed < options_.seconds) {
            settings.progress(elapsed / options_.seconds);
        }
    } catch (...) {
        interruption_ = std::current_exception();
        throw;
    }
    if (elapsed >= give_up_at_) {
        throw TrialGivenUp();
    }
}

/// Returns whether the work has come to its end. An error counts only against the schedule, unless
/// it is the caller's or the device is lost.
bool DeviceTrials::attempt(double max_seconds, const std::function<void()>& work) {
    give_up_at_ = seconds_since(options_.start) + max_seconds;
    try {
        poll();
        work();
        return true;
    } catch (const TrialGivenUp&) {
        return false;
    } catch (const Error& error) {
        if (interruption_ || error.code() == ErrorCode::cancelled ||
            error.code() == ErrorCode::device_lost) {
            throw;
        }
        return false;
    }
}

double DeviceTrials::seconds_left() {
    return options_.seconds - seconds_since(options_.start);
}

std::size_t DeviceTrials::batch_size() const {
    return runtime::scheduler().host_threads();
}

void DeviceTrials::build(std::span<const Schedule> schedules, double max_seconds) {
    if (options_.settings.named_devices.front()->info().needs_callers_thread) {
        const double end = seconds_left() - max_seconds;
        for (const Schedule& schedule : schedules) {
            attempt(seconds_left() - end,
                    [&] { prepare_render(image_.node, {image_.format}, settings_for(schedule)); });
        }
        return;
    }
    attempt(max_seconds, [&] {
        BackgroundBuilds builds;
        for (const Schedule& schedule : schedules) {
            builds.start(image_, settings_for(schedule));
        }
        builds.wait([this] { poll(); });
    });
}

Pipeline& DeviceTrials::pipeline_for(const Schedule& schedule) {
    const auto found = std::ranges::find(prepared_, schedule, &Prepared::schedule);
    if (found != prepared_.end()) {
        prepared_.splice(prepared_.begin(), prepared_, found);
    } else {
        if (prepared_.size() == max_prepared_schedules) {
            prepared_.pop_back();
        }
        prepared_.push_front(
            {schedule, std::make_unique<Pipeline>(image_, settings_for(schedule))});
    }
    return *prepared_.front().pipeline;
}

std::optional<double> DeviceTrials::time(const Schedule& schedule, double max_seconds) {
    std::optional<double> seconds;
    attempt(max_seconds, [&] {
        Pipeline& pipeline = pipeline_for(schedule);
        const Clock::time_point start = Clock::now();
        const std::shared_ptr<const ImageValue> result = pipeline.run({image_.format});
        runtime::Event(std::get<DeviceSource>(result->node->operation).written).wait();
        seconds = seconds_since(start);
    });
    return seconds;
}

/// It goes row by row, since the strips may depend on the schedule.
base::Digest DeviceTrials::digest_of_result(const Schedule& schedule) {
    base::Digest digest{};
    const RegionSink add_rows = [&](const Region& /*region*/, const ConstImageView& strip) {
        const ConstImageView rows = checked(strip);
        const std::uint64_t row_bytes = Packing{rows.format}.bytes({rows.width, 1});
        for (std::int64_t y = 0; y < rows.height; ++y) {
            const char* const row = static_cast<const char*>(rows.data) + y * rows.strides.row;
            digest = base::digest(base::pack(digest, base::digest({row, row_bytes})));
        }
    };
    render_to_callback(image_, image_.format, add_rows, settings_for(schedule));
    return digest;
}

std::optional<bool> DeviceTrials::has_default_bytes(const Schedule& schedule, double max_seconds) {
    std::optional<bool> is_same;
    attempt(max_seconds, [&] { is_same = digest_of_result(schedule) == default_digest_; });
    return is_same;
}

}  // namespace polyglaze::image
