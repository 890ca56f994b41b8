// A Halide pipeline on Polyglaze's OpenCL module, and then a filter on its result, with no copy.

#include <HalideBuffer.h>
#include <HalideRuntimeOpenCL.h>

#include <iostream>
#include <polyglaze/halide.hpp>
#include <polyglaze/polyglaze.hpp>
#include <vector>

namespace pg = polyglaze;

// Halide compiled this pipeline for host-opencl-no_runtime.
extern "C" int opencl_sharpen(halide_buffer_t* input, halide_buffer_t* output);

int main() try {
    if (polyglaze_halide_is_active(halide_opencl_device_interface()) == 0) {
        throw std::runtime_error("Halide's own module is in use; link a runtime for plain 'host'");
    }

    constexpr int width = 64;
    constexpr int height = 48;
    auto photo = Halide::Runtime::Buffer<std::uint8_t>::make_interleaved(width, height, 4);
    auto sharp = Halide::Runtime::Buffer<std::uint8_t>::make_with_shape_of(photo);
    std::vector<std::uint8_t> result(photo.size_in_bytes());
    photo.fill(100);

    opencl_sharpen(photo, sharp);
    pg::halide_surface(*sharp.raw_buffer())
        .image()
        .apply("exposure", {{"stops", 1}})
        .render({result.data(), width, height, pg::rgba8});

    // Doubling the light of the sRGB value 100 gives 138.
    std::cout << "100 became " << int{result.front()} << '\n';
    return result.front() == 138 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
