// Times a chain of filters on a GPU, or its first result on any device. run.py makes the input and
// checks the results.

#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>

#include "chain.hpp"
#include "timing.hpp"

namespace {

namespace fs = std::filesystem;
namespace pg = polyglaze;
using bench::bytes_of;
using bench::Chain;
using bench::Words;

constexpr const char* usage =
    "give DEVICE, then `start STEP...` or `time|histogram FOLDER SECONDS WIDTH HEIGHT FORMAT "
    "STEP...`. The second form reads FOLDER/input, times each figure for about SECONDS, and writes "
    "its results into FOLDER. FORMAT is u8 or f32, then `x` and the number of channels. It is "
    "plain data, unless `srgb-`, `linear-` or `p3-` comes before it";

/// Times `action` by the rule that timing.py states.
double median_seconds(double timed_seconds, const bench::Action& action) {
    constexpr double warm_up_share = 0.2;
    constexpr std::size_t fewest_runs = 3;
    constexpr std::size_t most_runs = 101;

    for (double spent = 0; spent <= warm_up_share * timed_seconds;) {
        spent += bench::seconds_for(action);
    }
    std::vector<double> times;
    double spent = 0;
    while (times.size() < fewest_runs || (spent < timed_seconds && times.size() < most_runs)) {
        spent += times.emplace_back(bench::seconds_for(action));
    }
    return bench::median(std::move(times));
}

/// Times one workload with its pixels in each kind of memory, and saves every result for run.py.
class Job {
public:
    Job(pg::Device device, Words words)
        : device_(std::move(device)),
          folder_(words[0]),
          timed_seconds_(std::stod(words[1])),
          format_(bench::format_called(words[4])),
          chain_(words.subspan(5)),
          input_(bench::read_file(folder_ / "input")),
          source_{input_.data(), std::stoll(words[2]), std::stoll(words[3]), format_} {
        bench::require(input_.size() == bytes_of(source_), "the input has another size");
        const pg::Image result = chain_(pg::Image(source_));
        result_ = {nullptr, result.width(), result.height(), format_};
        output_.resize(bytes_of(result_));
        result_.data = output_.data();
    }

    void time_renders() {
        fmt::print("width {}\n", result_.width);
        time_between("host_to_host", source_, result_);
        time_on_device();
        const pg::PinnedImage in = pinned_source();
        const pg::PinnedImage out(device_, result_.width, result_.height, format_);
        std::memset(out.view().data, 0, output_.size());
        time_between("pinned", in.view(), out.view());
    }

    void time_histograms() const {
        time_histogram("host_to_host", pg::Image(source_));
        time_histogram("on_device", pg::Image(source_).render_to_device(format_, options_));
        const pg::PinnedImage pinned = pinned_source();
        time_histogram("pinned", pg::Image(pinned.view()));
    }

private:
    pg::PinnedImage pinned_source() const {
        pg::PinnedImage pinned(device_, source_.width, source_.height, format_);
        std::memcpy(pinned.view().data, input_.data(), input_.size());
        return pinned;
    }

    void time_on_device() {
        const pg::Image resident = pg::Image(source_).render_to_device(format_, options_);
        const auto render = [&] { return chain_(resident).render_to_device(format_, options_); };
        const double seconds = median_seconds(timed_seconds_, [&] { render().wait(); });
        std::ranges::fill(output_, 0);
        render().render(result_, options_);
        report("on_device", seconds, output_.data(), output_.size());
    }

    void time_between(const std::string& label, const pg::ImageView& from,
                      const pg::ImageView& to) const {
        const pg::Image source(from);
        const double seconds =
            median_seconds(timed_seconds_, [&] { chain_(source).render(to, options_); });
        report(label, seconds, to.data, output_.size());
    }

    void time_histogram(const std::string& label, const pg::Image& source) const {
        std::vector<pg::ChannelStatistics> channels;
        const double seconds = median_seconds(
            timed_seconds_, [&] { channels = chain_(source).statistics(format_, 256, options_); });
        std::vector<std::uint64_t> counts;
        for (const pg::ChannelStatistics& channel : channels) {
            std::ranges::copy(channel.histogram, std::back_inserter(counts));
        }
        report(label, seconds, counts.data(), std::span(counts).size_bytes());
    }

    void report(const std::string& label, double seconds, const void* result,
                std::size_t bytes) const {
        std::ofstream file(folder_ / label, std::ios::binary);
        file.write(static_cast<const char*>(result), static_cast<std::streamsize>(bytes)).flush();
        bench::require(file.good(), "cannot write a result");
        fmt::print("{} {}\n", label, seconds);
    }

    pg::Device device_;
    pg::RenderOptions options_{.devices = {device_}};
    fs::path folder_;
    double timed_seconds_;
    pg::PixelFormat format_;
    Chain chain_;
    std::vector<char> input_;
    std::vector<char> output_;
    pg::ImageView source_;
    pg::ImageView result_;
};

/// Times the first render of a process. The fill before it opens the device, but builds no program.
void time_start(const pg::Device& device, Words steps) {
    std::vector<std::uint32_t> pixels(std::size_t{256} * 256);
    pg::Buffer::of<std::uint32_t>(1).fill(pg::Bytes(0U), device).wait();
    const double seconds = bench::seconds_for([&] {
        const Chain chain(steps);
        const pg::Image image = chain(pg::Image({pixels.data(), 256, 256}));
        std::vector<std::uint32_t> result(static_cast<std::size_t>(image.width() * image.height()));
        image.render({result.data(), image.width(), image.height()}, {.devices = {device}});
    });
    fmt::print("first_result {}\n", seconds);
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Arguments& arguments) {
        const Words words(arguments);
        bench::require(words.size() > 2 && (words[1] == "start" || words.size() > 6), usage);
        const pg::Device device = pg::Device::find(words[0]);
        const bool is_cpu = device.info().kind == pg::DeviceKind::cpu;
        fmt::print("device {}\nis_cpu {:d}\n", device.info().name, is_cpu);
        if (words[1] == "start") {
            time_start(device, words.subspan(2));
            return;
        }
        Job job(device, words.subspan(2));
        if (words[1] == "histogram") {
            job.time_histograms();
        } else {
            job.time_renders();
        }
    });
}
