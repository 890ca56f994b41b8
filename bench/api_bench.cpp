// `api_bench SECONDS DEVICE...` times workloads on several devices, such as one card under each of
// its APIs. The devices take turns, so that a change in the machine's speed affects them all alike.
//
// apis.py gives it a workload on each line of the standard input: `time` or `histogram`, then FILE
// WIDTH HEIGHT FORMAT STEP..., with tabs between. It answers with a line for each kind of memory,
// which has the seconds on each device. Every result must be within 1/255 of the first device's.

#include <cmath>
#include <cstring>
#include <iostream>

#include "chain.hpp"

namespace {

namespace pg = polyglaze;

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

    void render_on_device() {
        result_ = chain_(resident_).render_to_device(format_, options_);
        result_.wait();
    }

    void render_in_ordinary_memory() { chain_(ordinary_).render(ordinary_result(), options_); }

    void render_in_pinned_memory() {
        chain_(pg::Image(pinned_source_.view())).render(pinned_result_.view(), options_);
    }

    void count_on_device() { count(resident_); }
    void count_in_ordinary_memory() { count(ordinary_); }
    void count_in_pinned_memory() { count(pg::Image(pinned_source_.view())); }

    /// Requires that its three results are equal, and near those of `first`.
    void check_renders(const Contender& first) {
        bench::require(std::memcmp(pinned_result_.view().data, pixels_.data(), pixels_.size()) == 0,
                       "the results in ordinary and in pinned memory differ");
        result_.render(pinned_result_.view(), options_);
        bench::require(std::memcmp(pinned_result_.view().data, pixels_.data(), pixels_.size()) == 0,
                       "the results on the device and on the host differ");
        bench::require(format_.type == pg::SampleType::u8 ? is_near<std::uint8_t>(first, 1)
                                                          : is_near<float>(first, 1.0 / 255),
                       "the devices' results differ");
    }

    void check_counts(const Contender& first) const {
        bench::require(std::ranges::equal(statistics_, first.statistics_, {},
                                          &pg::ChannelStatistics::histogram,
                                          &pg::ChannelStatistics::histogram),
                       "the devices' histograms differ");
    }

private:
    pg::ImageView ordinary_result() {
        return {pixels_.data(), result_.width(), result_.height(), format_};
    }

    void count(const pg::Image& source) {
        statistics_ = chain_(source).statistics(format_, 256, options_);
    }

    template <class Sample>
    std::span<const Sample> samples() const {
        return {reinterpret_cast<const Sample*>(pixels_.data()), pixels_.size() / sizeof(Sample)};
    }

    template <class Sample>
    bool is_near(const Contender& other, double tolerance) const {
        return std::ranges::equal(samples<Sample>(), other.samples<Sample>(),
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
    std::vector<pg::ChannelStatistics> statistics_;
};

/// Prints the median times of about `seconds` of runs on each device.
void time_column(std::vector<Contender>& contenders, void (Contender::*run)(), double seconds) {
    // A GPU takes a while to pass from one API to another, so each turn has several runs, and the
    // first is not counted.
    constexpr int runs_in_turn = 5;
    constexpr int fewest_turns = 5;
    for (Contender& contender : contenders) {
        (contender.*run)();
    }
    std::vector<std::vector<double>> times(contenders.size());
    double spent = 0;
    for (int turn = 0; turn < fewest_turns || spent < seconds; ++turn) {
        for (std::size_t index = 0; index < contenders.size(); ++index) {
            const auto once = [&] { (contenders[index].*run)(); };
            spent += bench::seconds_for(once);
            for (int count = 1; count < runs_in_turn; ++count) {
                spent += times[index].emplace_back(bench::seconds_for(once));
            }
        }
    }
    std::vector<double> medians(times.size());
    std::ranges::transform(times, medians.begin(), bench::median);
    fmt::print("{}\n", fmt::join(medians, " "));
}

void time_workload(const std::vector<pg::Device>& devices, bench::Words words, double seconds) {
    bench::require(words.size() >= 5, "a workload has too few words");
    std::vector<char> input = bench::read_file(words[1]);
    const pg::ImageView source{input.data(), std::stoll(words[2]), std::stoll(words[3]),
                               bench::format_called(words[4])};
    bench::require(input.size() == bench::bytes_of(source), "the input has another size");
    const bench::Chain chain(words.subspan(5));
    std::vector<Contender> contenders;
    contenders.reserve(devices.size());
    for (const pg::Device& device : devices) {
        contenders.emplace_back(device, chain, source);
    }
    const bool counts = words[0] == "histogram";
    constexpr std::array renders{&Contender::render_on_device,
                                 &Contender::render_in_ordinary_memory,
                                 &Contender::render_in_pinned_memory};
    constexpr std::array histograms{&Contender::count_on_device,
                                    &Contender::count_in_ordinary_memory,
                                    &Contender::count_in_pinned_memory};
    for (const auto run : counts ? histograms : renders) {
        time_column(contenders, run, seconds);
    }
    for (Contender& contender : contenders) {
        if (counts) {
            contender.check_counts(contenders.front());
        } else {
            contender.check_renders(contenders.front());
        }
    }
    fmt::print("checked\n");
    std::ignore = std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Arguments& arguments) {
        bench::require(arguments.size() > 1, "give the seconds for each figure, and devices");
        std::vector<pg::Device> devices;
        for (const std::string& selector : std::span(arguments).subspan(1)) {
            devices.push_back(pg::Device::find(selector));
        }
        fmt::print("{}\n", devices.front().info().name);
        std::ignore = std::fflush(stdout);
        for (std::string line; std::getline(std::cin, line);) {
            std::vector<std::string> words;
            std::istringstream fields(line);
            for (std::string word; std::getline(fields, word, '\t');) {
                words.push_back(word);
            }
            time_workload(devices, words, std::stod(arguments[0]));
        }
    });
}
