// `api_bench DEVICE...` times workloads on one device or on several, such as one card under each of
// its APIs. Several take turns, so that a change in the machine's speed affects them all alike.
//
// polyglaze_program.py gives it a workload on each line of the standard input, with tabs between
// the words: `time` or `histogram`, then SECONDS INPUT OUTPUT WIDTH HEIGHT FORMAT STEP... FORMAT is
// u8 or f32, then `x` and the number of channels. It is plain data, unless `srgb-`, `linear-` or
// `p3-` comes before it.
//
// It answers with a line for each kind of memory, which has the seconds on each device. On one
// device the three results must be equal, and within 1/255 of the first device's. That result goes
// into the file OUTPUT, unless that is `-`, and its width on a last line.

#include <cmath>
#include <cstring>
#include <future>
#include <iostream>

#include "chain.hpp"

namespace {

namespace pg = polyglaze;

void write_file(const std::string& path, std::span<const std::byte> bytes) {
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush();
    bench::require(file.good(), "cannot write a result");
}

/// One workload on one device.
class Contender {
public:
    Contender(const pg::Device& device, const bench::Chain& chain, const pg::ImageView& source)
        : options_{.devices = {device}},
          chain_(chain),
          format_(source.format),
          ordinary_(source),
          resident_(ordinary_.render_to_device(format_, options_)),
          result_(chain(resident_)),
          pinned_source_(device, source.width, source.height, format_),
          pinned_result_(device, result_.width(), result_.height(), format_),
          pixels_(bench::bytes_of(pinned_result_.view())) {
        std::memcpy(pinned_source_.view().data, source.data, bench::bytes_of(source));
    }

    void render_on_device() { chain_(resident_).render_to_device(format_, options_).wait(); }

    void render_in_ordinary_memory() { chain_(ordinary_).render(ordinary_result(), options_); }

    void render_in_pinned_memory() {
        chain_(pg::Image(pinned_source_.view())).render(pinned_result_.view(), options_);
    }

    void count_on_device() { count(resident_, 0); }
    void count_in_ordinary_memory() { count(ordinary_, 1); }
    void count_in_pinned_memory() { count(pg::Image(pinned_source_.view()), 2); }

    /// Requires that its three results are equal, and near those of `first`.
    void check_renders(const Contender& first) {
        bench::require(std::memcmp(pinned_result_.view().data, pixels_.data(), pixels_.size()) == 0,
                       "the results in ordinary and in pinned memory differ");
        std::memset(pinned_result_.view().data, 0, pixels_.size());
        result_.render_to_device(format_, options_).render(pinned_result_.view(), options_);
        bench::require(std::memcmp(pinned_result_.view().data, pixels_.data(), pixels_.size()) == 0,
                       "the results on the device and on the host differ");
        bench::require(format_.type == pg::SampleType::u8 ? is_near<std::uint8_t>(first, 1)
                                                          : is_near<float>(first, 1.0 / 255),
                       "the devices' results differ");
    }

    void check_counts(const Contender& first) const {
        bench::require(std::ranges::count(counts_, first.counts_[0]) == std::ssize(counts_),
                       "the histograms differ");
    }

    std::int64_t width() const { return result_.width(); }

    std::span<const std::byte> result(bool counts) const {
        return counts ? std::as_bytes(std::span(counts_[0])) : std::as_bytes(std::span(pixels_));
    }

private:
    pg::ImageView ordinary_result() {
        return {pixels_.data(), result_.width(), result_.height(), format_};
    }

    void count(const pg::Image& source, std::size_t column) {
        counts_.at(column).clear();
        for (const auto& channel : chain_(source).statistics(format_, 256, options_)) {
            std::ranges::copy(channel.histogram, std::back_inserter(counts_.at(column)));
        }
    }

    template <class Sample>
    std::span<const Sample> samples() const {
        return {reinterpret_cast<const Sample*>(pixels_.data()), pixels_.size() / sizeof(Sample)};
    }

    template <class Sample>
    bool is_near(const Contender& other, double tolerance) const {
        return pixels_ == other.pixels_ ||
               std::ranges::equal(samples<Sample>(), other.samples<Sample>(),
                                  [&](double a, double b) { return std::abs(a - b) <= tolerance; });
    }

    pg::RenderOptions options_;
    const bench::Chain& chain_;
    pg::PixelFormat format_;
    pg::Image ordinary_;
    pg::Image resident_;
    pg::Image result_;
    pg::PinnedImage pinned_source_;
    pg::PinnedImage pinned_result_;
    std::vector<char> pixels_;
    std::array<std::vector<std::uint64_t>, 3> counts_;  // For each kind of memory.
};

/// Prints the median times of about `seconds` of runs on each device, by the rule of timing.py.
/// Several devices divide that time and the runs among a few turns. Each turn warms up anew, since
/// a GPU takes a while to pass from one API to another.
void time_column(std::vector<Contender>& contenders, void (Contender::*run)(), double seconds) {
    constexpr double warm_up_share = 0.2;
    constexpr int fewest_runs = 3;
    constexpr int most_runs = 101;
    const int turns = contenders.size() > 1 ? fewest_runs : 1;
    std::vector<std::vector<double>> times(contenders.size());
    for (int turn = 0; turn < turns; ++turn) {
        for (std::size_t index = 0; index < contenders.size(); ++index) {
            const auto once = [&] { (contenders[index].*run)(); };
            if (turn == 0) {
                once();  // It builds the kernels.
            }
            for (double spent = 0; spent <= warm_up_share * seconds / turns;) {
                spent += bench::seconds_for(once);
            }
            double spent = 0;
            for (int runs = 0; runs < fewest_runs / turns ||
                               (spent < seconds / turns && runs < most_runs / turns);
                 ++runs) {
                spent += times[index].emplace_back(bench::seconds_for(once));
            }
        }
    }
    std::vector<double> medians(times.size());
    std::ranges::transform(times, medians.begin(), bench::median);
    fmt::print("{}\n", fmt::join(medians, " "));
}

/// Calls `work` for all the items at once, and returns its futures in their order.
auto in_parallel(auto& items, const auto& work) {
    std::vector<std::future<decltype(work(items.front()))>> results;
    results.reserve(items.size());
    for (auto& item : items) {
        results.push_back(std::async(std::launch::async, work, std::ref(item)));
    }
    return results;
}

void time_workload(const std::vector<pg::Device>& devices, bench::Words words) {
    bench::require(words.size() >= 7, "a workload has too few words");
    const bool counts = words[0] == "histogram";
    std::vector<char> input = bench::read_file(words[2]);
    const pg::ImageView source{input.data(), std::stoll(words[4]), std::stoll(words[5]),
                               bench::format_called(words[6])};
    bench::require(input.size() == bench::bytes_of(source), "the input has another size");
    const bench::Chain chain(words.subspan(7));
    std::vector<Contender> contenders;
    const auto set_up = [&](const pg::Device& device) { return Contender(device, chain, source); };
    for (std::future<Contender>& contender : in_parallel(devices, set_up)) {
        contenders.push_back(contender.get());
    }
    constexpr std::array renders{&Contender::render_on_device,
                                 &Contender::render_in_ordinary_memory,
                                 &Contender::render_in_pinned_memory};
    constexpr std::array histograms{&Contender::count_on_device,
                                    &Contender::count_in_ordinary_memory,
                                    &Contender::count_in_pinned_memory};
    for (const auto run : counts ? histograms : renders) {
        time_column(contenders, run, std::stod(words[1]));
    }
    const Contender& first = contenders.front();
    const auto check = [&](Contender& contender) {
        counts ? contender.check_counts(first) : contender.check_renders(first);
    };
    for (std::future<void>& checked : in_parallel(contenders, check)) {
        checked.get();
    }
    if (words[3] != "-") {
        write_file(words[3], first.result(counts));
    }
    fmt::print("{}\n", first.width());
    std::ignore = std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Arguments& arguments) {
        bench::require(!arguments.empty(), "give one device or several");
        std::vector<pg::Device> devices;
        for (const std::string& selector : arguments) {
            devices.push_back(pg::Device::find(selector));
        }
        for (std::string line; std::getline(std::cin, line);) {
            std::vector<std::string> words;
            std::istringstream fields(line);
            for (std::string word; std::getline(fields, word, '\t');) {
                words.push_back(word);
            }
            time_workload(devices, words);
        }
    });
}
