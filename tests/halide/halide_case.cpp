#include "halide_case.hpp"

#include <mutex>
#include <random>
#include <span>
#include <utility>

namespace halide_test {
namespace {

std::mutex reports_mutex;
std::string reports;

void note_report(void* /*user_context*/, const char* message) {
    const std::scoped_lock lock(reports_mutex);
    reports += message;
}

void set_at_random(void* element, halide_type_t type, std::mt19937_64& random) {
    const std::uint64_t bits = type.bits == 1 ? random() % 2 : random();
    const double number = static_cast<double>(bits % 512) / 16 - 16;
    if (type == halide_type_of<float>()) {
        *static_cast<float*>(element) = static_cast<float>(number);
    } else if (type == halide_type_of<double>()) {
        *static_cast<double*>(element) = number;
    } else if (type.code == halide_type_float) {
        *static_cast<_Float16*>(element) = static_cast<_Float16>(number);
    } else {
        std::memcpy(element, &bits, type.bytes());
    }
}

}  // namespace

Buffer zeros(halide_type_t type, const std::vector<int>& extents) {
    Buffer buffer(type, extents);
    std::memset(buffer.data(), 0, buffer.size_in_bytes());
    buffer.set_host_dirty();
    return buffer;
}

Buffer noise(halide_type_t type, const std::vector<int>& extents, unsigned seed) {
    Buffer buffer = zeros(type, extents);
    std::mt19937_64 random(seed);
    for (std::size_t at = 0; at < buffer.size_in_bytes(); at += type.bytes()) {
        set_at_random(buffer.raw_buffer()->host + at, type, random);
    }
    return buffer;
}

Buffer host_copy(const Buffer& buffer) {
    const halide_buffer_t& raw = *buffer.raw_buffer();
    std::vector<int> extents;
    std::vector<int> mins;
    for (const halide_dimension_t& dimension : std::span(raw.dim, raw.dimensions)) {
        extents.push_back(dimension.extent);
        mins.push_back(dimension.min);
    }
    Buffer copy(raw.type, extents);
    copy.translate(mins);
    copy.copy_from(Buffer(raw.type, raw.host, raw.dimensions, raw.dim));
    return copy;
}

testing::AssertionResult same(Buffer& actual, const Buffer& expected) {
    if (actual.copy_to_host() != 0) {
        return testing::AssertionFailure() << Errors::take();
    }
    const Buffer ours = host_copy(actual);
    const Buffer theirs = host_copy(expected);
    const std::span first(ours.raw_buffer()->host, ours.size_in_bytes());
    const std::span second(theirs.raw_buffer()->host, theirs.size_in_bytes());
    const auto [here, there] = std::ranges::mismatch(first, second);
    if (here == first.end() && there == second.end()) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "element " << (here - first.begin()) / ours.type().bytes() << " differs";
}

testing::AssertionResult stencil_is_right(Pipeline* stencil, unsigned seed) {
    Buffer input = noise(halide_type_of<std::uint8_t>(), {45, 27}, seed);
    Buffer output = zeros(input.type(), {45, 27});
    Buffer expected = host_copy(output);
    if (call(cpu_stencil_argv, input, expected) != 0 || call(stencil, input, output) != 0) {
        return testing::AssertionFailure() << Errors::take();
    }
    return same(output, expected);
}

testing::AssertionResult is_on(const Buffer& buffer, const std::string& api) {
    if (polyglaze_halide_is_active(buffer.raw_buffer()->device_interface) == 0) {
        return testing::AssertionFailure() << "no module of ours has the buffer";
    }
    const polyglaze::DeviceInfo device = polyglaze::halide_device(*buffer.raw_buffer()).info();
    const char* const pattern = std::getenv("POLYGLAZE_TEST_DEVICES");  // NOLINT(*-mt-unsafe)
    if (device.api != api ||
        (pattern != nullptr && !testing::Matches(testing::ContainsRegex(pattern))(device.name))) {
        return testing::AssertionFailure() << "it is on " << device.api << ", " << device.name;
    }
    return testing::AssertionSuccess();
}

Errors::Errors() {
    halide_set_error_handler(note_report);
}

Errors::~Errors() {
    for (const Interface device_interface :
         {halide_opencl_device_interface(), halide_openglcompute_device_interface(),
          halide_opengl_device_interface()}) {
        halide_device_release(nullptr, device_interface);
    }
    EXPECT_EQ(take(), "");
}

std::string Errors::take() {
    const std::scoped_lock lock(reports_mutex);
    return std::exchange(reports, {});
}

}  // namespace halide_test
