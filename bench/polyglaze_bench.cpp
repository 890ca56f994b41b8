// Times the reference pipeline for run.py, which makes the input and checks the results.

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "polyglaze/polyglaze.hpp"

namespace {

namespace fs = std::filesystem;
namespace pg = polyglaze;

constexpr std::string_view usage =
    "usage: polyglaze_bench FOLDER WIDTH HEIGHT RUNS DEVICE\n"
    "Reads raw RGBA8 from FOLDER/input, and writes FOLDER/on_device and FOLDER/host_to_host.\n"
    "Prints the seconds of every run, the first and cold one included.\n";

struct Job {
    fs::path folder;
    std::int64_t width = 0;
    std::int64_t height = 0;
    int runs = 0;
    pg::RenderOptions options;
};

/// RGBA8 in ordinary memory.
class Pixels {
public:
    Pixels(std::int64_t width, std::int64_t height)
        : width_(width), height_(height), bytes_(static_cast<std::size_t>(width * height * 4)) {}

    pg::ImageView view() { return {bytes_.data(), width_, height_, pg::rgba8}; }

    void load(const fs::path& path) {
        if (!std::ifstream(path, std::ios::binary).read(bytes_.data(), std::ssize(bytes_))) {
            throw std::runtime_error("cannot read all pixels from " + path.string());
        }
    }

    void save(const fs::path& path) const {
        std::ofstream file(path, std::ios::binary);
        if (!file.write(bytes_.data(), std::ssize(bytes_)).flush()) {
            throw std::runtime_error("cannot write " + path.string());
        }
    }

private:
    std::int64_t width_;
    std::int64_t height_;
    std::vector<char> bytes_;
};

pg::Image reference_pipeline(const pg::Image& source) {
    return source.apply("unsharp", {{"sigma", 2.0}, {"amount", 0.8}})
        .apply("exposure", {{"stops", 0.3}})
        .apply("saturation", {{"amount", 1.2}});
}

void print_times(std::string_view label, int runs, const std::function<void()>& work) {
    std::cout << label;
    for (int run = 0; run < runs; ++run) {
        const auto start = std::chrono::steady_clock::now();
        work();
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        std::cout << ' ' << elapsed.count();
    }
    std::cout << '\n';
}

/// Asking for a report changes how a render waits, so it gets a run of its own.
void print_kernel_time(const pg::Image& resident, pg::RenderOptions options) {
    pg::RenderReport report;
    options.report = &report;
    reference_pipeline(resident).render_to_device(pg::rgba8, options).wait();
    std::cout << "kernel_seconds " << report.kernel_seconds << '\n';
    std::cout << "passes " << report.passes << '\n';
}

void time_on_device(const Job& job, const pg::Image& source) {
    const pg::Image resident = source.render_to_device(pg::rgba8, job.options);
    resident.wait();
    pg::Image result = resident;
    print_times("on_device", job.runs, [&] {
        result = reference_pipeline(resident).render_to_device(pg::rgba8, job.options);
        result.wait();
    });
    print_kernel_time(resident, job.options);

    Pixels output(job.width, job.height);
    result.render(output.view(), job.options);
    output.save(job.folder / "on_device");
}

void time_host_to_host(const Job& job, const pg::Image& source) {
    Pixels output(job.width, job.height);
    print_times("host_to_host", job.runs,
                [&] { reference_pipeline(source).render(output.view(), job.options); });
    output.save(job.folder / "host_to_host");
}

void run(const Job& job) {
    Pixels input(job.width, job.height);
    input.load(job.folder / "input");
    const pg::Image source(input.view());
    std::cout << "device " << job.options.devices.front().info().name << '\n';
    time_on_device(job, source);
    time_host_to_host(job, source);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 6) {
        std::cerr << usage;
        return 2;
    }
    try {
        run({.folder = argv[1],
             .width = std::stoll(argv[2]),
             .height = std::stoll(argv[3]),
             .runs = std::stoi(argv[4]),
             .options = {.devices = {pg::Device::find(argv[5])}}});
    } catch (const std::exception& error) {
        std::cerr << "polyglaze_bench: " << error.what() << '\n';
        return 1;
    }
    return 0;
}
