// Times a chain of filters for run.py, which makes the input and checks the results.

#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>

#include "polyglaze/polyglaze.hpp"
#include "timing.hpp"

namespace {

namespace fs = std::filesystem;
namespace pg = polyglaze;
using Words = std::span<const std::string>;

constexpr const char* usage =
    "give DEVICE, then `start STEP...` or `time FOLDER WIDTH HEIGHT u8|f32 STEP...`. The second "
    "reads raw RGBA from FOLDER/input, and writes its results beside that";

class Chain {
public:
    /// A filter's name or path, then its `key=number`s, and so on.
    explicit Chain(Words words) {
        for (const std::string& word : words) {
            const std::size_t sign = word.find('=');
            if (word.ends_with(".glsl")) {
                steps_.push_back({pg::Filter::from_file(word)});
            } else if (sign == std::string::npos) {
                steps_.push_back({pg::Filter::builtin(word)});
            } else {
                bench::require(!steps_.empty(), usage);
                steps_.back().arguments.emplace_back(word.substr(0, sign),
                                                     std::stod(word.substr(sign + 1)));
            }
        }
    }

    /// Every timed run builds its graph anew, as it would for a slider.
    pg::Image operator()(pg::Image image) const {
        for (const auto& [filter, arguments] : steps_) {
            image = image.apply(filter, arguments);
        }
        return image;
    }

private:
    struct Step {
        pg::Filter filter;
        std::vector<pg::Argument> arguments;
    };

    std::vector<Step> steps_;
};

double seconds_for(const bench::Action& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// By the rule of timing.py.
double median_seconds(const bench::Action& action) {
    for (double spent = 0; spent < 0.2;) {
        spent += seconds_for(action);
    }
    std::vector<double> times;
    for (double spent = 0; times.size() < 3 || (spent < 1 && times.size() < 101);) {
        spent += times.emplace_back(seconds_for(action));
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

class Job {
public:
    Job(pg::Device device, Words words)
        : device_(std::move(device)),
          folder_(words[0]),
          shape_{nullptr, std::stoll(words[1]), std::stoll(words[2]),
                 words[3] == "f32" ? pg::rgba32f : pg::rgba8},
          chain_(words.subspan(4)),
          input_(fs::file_size(folder_ / "input")),
          output_(input_.size()) {
        std::ifstream file(folder_ / "input", std::ios::binary);
        bench::require(file.read(input_.data(), std::ssize(input_)).good(),
                       "cannot read the input");
        const std::int64_t bytes =
            shape_.width * shape_.height * 4 * sample_size(shape_.format.type);
        bench::require(std::ssize(input_) == bytes, "the input has another size");
    }

    void time_on_device() {
        const pg::Image resident =
            pg::Image(view_of(input_)).render_to_device(shape_.format, options_);
        const auto render = [&] {
            return chain_(resident).render_to_device(shape_.format, options_);
        };
        const double seconds = median_seconds([&] { render().wait(); });
        render().render(view_of(output_), options_);
        report("on_device", seconds, output_.data());
    }

    void time_ordinary_memory() {
        std::ranges::fill(output_, 0);
        time_between("host_to_host", view_of(input_), view_of(output_));
    }

    void time_pinned_memory() {
        const pg::PinnedImage in(device_, shape_.width, shape_.height, shape_.format);
        const pg::PinnedImage out(device_, shape_.width, shape_.height, shape_.format);
        std::memcpy(in.view().data, input_.data(), input_.size());
        std::memset(out.view().data, 0, input_.size());
        time_between("pinned", in.view(), out.view());
    }

private:
    pg::ImageView view_of(std::vector<char>& bytes) const {
        return {bytes.data(), shape_.width, shape_.height, shape_.format};
    }

    void time_between(const std::string& label, const pg::ImageView& from,
                      const pg::ImageView& to) const {
        const pg::Image source(from);
        report(label, median_seconds([&] { chain_(source).render(to, options_); }), to.data);
    }

    void report(const std::string& label, double seconds, const void* result) const {
        std::ofstream file(folder_ / label, std::ios::binary);
        file.write(static_cast<const char*>(result), std::ssize(input_)).flush();
        bench::require(file.good(), "cannot write a result");
        fmt::print("{} {}\n", label, seconds);
    }

    pg::Device device_;
    pg::RenderOptions options_{.devices = {device_}};
    fs::path folder_;
    pg::ImageView shape_;
    Chain chain_;
    std::vector<char> input_;
    std::vector<char> output_;
};

/// A copy on the device opens it, and builds nothing.
void time_start(const pg::Device& device, Words steps) {
    std::vector<std::uint32_t> pixels(std::size_t{256} * 256);
    std::vector<std::uint32_t> result(pixels.size());
    pg::Buffer::of<std::uint32_t>(1).fill(pg::Bytes(0U), device).wait();
    const double seconds = seconds_for([&] {
        const Chain chain(steps);
        chain(pg::Image({pixels.data(), 256, 256}))
            .render({result.data(), 256, 256}, {.devices = {device}});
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
        job.time_ordinary_memory();
        if (!is_cpu) {
            job.time_on_device();
            job.time_pinned_memory();
        }
    });
}
