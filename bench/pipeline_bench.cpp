// `pipeline_bench DEVICE` times what a render costs the host: as a prepared pipeline, as an
// ordinary render, and as plain OpenCL launches. The image is tiny and on the device, so that the
// device's own time hardly counts. Every run has a new value, and takes turns between two sources.

#include <random>

#include "raw_opencl.hpp"

namespace {

using namespace polyglaze;

constexpr std::int64_t edge = 8;
constexpr int runs = 50;  // Few enough not to fill a driver's queue.
constexpr int rounds = 201;

using Pixels = std::vector<std::uint32_t>;

/// A graph with one argument that changes from run to run.
struct Workload {
    std::string name;
    std::string parameter;
    std::function<Image(const Image&, const Argument&)> graph;
    std::vector<std::vector<double>> values;  // Two, which take turns.
};

std::vector<Workload> workloads() {
    const auto single = [](const char* filter) {
        return [filter](const Image& image, const Argument& value) {
            return image.apply(filter, {value});
        };
    };
    const auto reference = [](const Image& image, const Argument& sigma) {
        return image.apply("unsharp", {sigma})
            .apply("exposure", {{"stops", 0.3}})
            .apply("saturation", {{"amount", 1.2}});
    };
    return {{"exposure", "stops", single("exposure"), {{0.3}, {0.4}}},
            {"reference pipeline", "sigma", reference, {{1.9}, {2}}},
            {"affine",
             "matrix",
             single("affine"),
             {{0.8, 0.6, -0.6, 0.8, 1, 2}, {0.6, 0.8, -0.8, 0.6, 2, 1}}}};
}

Pixels pixels_of(const Image& image) {
    Pixels pixels(edge * edge);
    image.render({pixels.data(), edge, edge});
    return pixels;
}

/// One way to do a run. `start` queues it, and `wait` waits for all that is queued.
struct Runner {
    std::function<void(int)> start;
    bench::Action wait;
};

/// A kernel with the arguments of a pass: two buffers, and a block of numbers.
Runner raw_runner(const Device& device) {
    struct State {
        bench::RawOpenCl cl;
        std::array<bench::Owned<cl_mem>, 3> buffers{cl.buffer(Pixels(edge * edge)),
                                                    cl.buffer(Pixels(edge* edge)),
                                                    cl.buffer(Pixels(edge* edge))};
    };
    const auto state = std::make_shared<State>(bench::RawOpenCl(device, R"(
        typedef struct { uint words[32]; } Values;
        kernel void run(global const uint* source, global uint* result, Values values) {
            result[get_global_id(0)] = source[get_global_id(0)] + values.words[0];
        })"));
    const auto start = [state](int run) {
        const std::array<cl_uint, 32> values{static_cast<cl_uint>(run)};
        state->cl.set(0, state->buffers.at(run % 2));
        state->cl.set(1, state->buffers[2]);
        bench::check(clSetKernelArg(state->cl.kernel(), 2, sizeof values, values.data()));
        state->cl.launch({edge * edge, 1}, {edge * edge, 1});
    };
    return {start, [state] { state->cl.wait(); }};
}

/// The median seconds of a run for each runner. Without `waits`, only the calls are timed.
std::vector<double> time_runs(const std::vector<Runner>& runners, bool waits) {
    std::vector<std::vector<double>> times(runners.size());
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t index = 0; index < runners.size(); ++index) {
            const Runner& runner = runners[index];
            const auto burst = [&] {
                for (int run = 0; run < runs; ++run) {
                    runner.start(run);
                    if (waits) {
                        runner.wait();
                    }
                }
            };
            times[index].push_back(bench::seconds_for(burst) / runs);
            runner.wait();
        }
    }
    std::vector<double> medians(times.size());
    std::ranges::transform(times, medians.begin(), bench::median);
    return medians;
}

void compare(const Device& device, const Workload& workload, const std::array<Image, 2>& sources) {
    const RenderOptions options{.devices = {device}};
    const Image input = Image::placeholder(edge, edge, rgba8);
    const Variable variable(workload.values[0]);
    Pipeline pipeline(workload.graph(input, {workload.parameter, variable}), options);
    Image prepared = sources[0];
    const auto run_prepared = [&](int run) {
        pipeline.set(input, sources.at(run % 2));
        pipeline.set(variable, workload.values[run % 2]);
        prepared = pipeline.run_to_device(rgba8);
    };

    // The graphs are made in advance, so only the render is timed.
    const std::array graphs{workload.graph(sources[0], {workload.parameter, workload.values[0]}),
                            workload.graph(sources[1], {workload.parameter, workload.values[1]})};
    Image ordinary = sources[0];
    const auto run_ordinary = [&](int run) {
        ordinary = graphs.at(run % 2).render_to_device(rgba8, options);
    };

    const std::vector<Runner> runners{
        raw_runner(Device::find(device.info().api == "opencl" ? device.info().id : "opencl")),
        {run_prepared, [&] { prepared.wait(); }},
        {run_ordinary, [&] { ordinary.wait(); }}};
    for (const bool waits : {false, true}) {
        const std::vector<double> times = time_runs(runners, waits);
        fmt::print("| {}, {} | {:.1f} | {:.1f} | {:.1f} |\n", workload.name,
                   waits ? "with a wait" : "queued", 1e6 * times[0], 1e6 * times[1],
                   1e6 * times[2]);
    }
    bench::require(pixels_of(prepared) == pixels_of(ordinary), "the results differ");
}

Image source_on(const Device& device, std::uint32_t seed) {
    Pixels pixels(edge * edge);
    std::ranges::generate(pixels, std::mt19937(seed));
    return Image(ConstImageView{pixels.data(), edge, edge})
        .render_to_device(rgba8, {.devices = {device}});
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, [](const bench::Arguments& arguments) {
        bench::require(arguments.size() == 1, "give a device, such as opencl:0");
        const Device device = Device::find(arguments[0]);
        fmt::print(
            "{} ({})\n| us for each run | Raw OpenCL launch | Prepared | Ordinary render |\n",
            device.info().id, device.info().name);
        for (const Workload& workload : workloads()) {
            compare(device, workload, {source_on(device, 1), source_on(device, 2)});
        }
    });
}
