// Small jobs for a simulator, which watches every access.

#include <fmt/format.h>

#include "client_job.hpp"
#include "client_scenarios.hpp"

namespace polyglaze::test {
namespace {

constexpr const char* stray_filter = R"(
    #pragma input(src, 1)
    #pragma input(far)
    uniform float table[300];
    uniform int stride = 100003;
    const float constants[3] = float[](1, 2, 3);
    vec4 mainPixel(ivec2 p) {
        int wild = (p.x - 9) * stride;
        float local[4];
        local[wild] = table[wild] + constants[wild];
        mat3 matrix = mat3(local[-wild]);
        wild += int(src(p).r > 2.0);  // A far read that is sure to happen would be refused.
        return src(p + wild) + far(ivec2(wild, 2147483647 - p.y)) + matrix[wild][-wild];
    })";

constexpr const char* stray_kernel = R"(#version 450
    layout(local_size_x = 1) in;
    layout(std430) buffer Data { int data[]; };
    shared int cells[4];
    void main() {
        cells[data[0] + 99] = data[data[0] - 99999];
        data[data[1] + 99999] = cells[data[0] - 99];
    })";

}  // namespace

void take_each_kind_of_pass(const Scene& /*scene*/) {
    using enum Job::Step;
    Job{Job::Source::host, {dim, blur}, Job::Sink::host, 37, 9, 30}.run({});
    Job{Job::Source::host, {mirror, turn}, Job::Sink::statistics, 37, 9, 30}.run({});

    Levels input = pattern(4 * 19, 5);
    Levels output(input.size());
    const Image image({input.data(), 19, 5, rgba8});
    image.apply(Filter::from_source(stray_filter), {{"far", image}})
        .render({output.data(), 19, 5, rgba8});

    const Buffer data(Extent(4), 4);
    data.write(input.data(), 16);
    Kernel::from_glsl(stray_kernel).launch(1, {{"Data", data}}).wait();
    fmt::print("device {}\n", Device::find("auto").info().name);
}

void read_in_pages(const Scene& /*scene*/) {
    RenderReport report;
    Job{Job::Source::host, {Job::Step::turn}, Job::Sink::host, 200, 130, 0}.run(
        {.memory_limit = 28 << 10, .report = &report});
    fmt::print("{}", report.explanation);
}

void race_and_overrun(const Scene& /*scene*/) {
    Kernel::from_opencl("kernel void k(global int* a) { a[0] = get_global_id(0); a[1 << 20] = 1; }",
                        "k")
        .launch(2, {{"a", Buffer(Extent(4), 4)}})
        .wait();
}

}  // namespace polyglaze::test
