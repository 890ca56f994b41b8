#pragma once

#include <zlib.h>

#include <cstdint>
#include <string>

#include "support.hpp"

// What the tests of JPEG, PNG, WebP, GIF, AVIF, HEIF and JPEG XL share.

namespace cli_test {

class PhotoTest : public CommandLine {
protected:
    /// Runs `polyglaze run IN OUT MORE...`, and expects silent success.
    void write(const std::string& in, const std::string& out, const Words& more = {}) const {
        const Outcome outcome = polyglaze(joined({"run", in, out}, more));
        EXPECT_TRUE(outcome.status == 0 && outcome.err.empty()) << in << ' ' << out << outcome;
    }

    void expect_refused(const std::string& in, const std::string& reason,
                        const Words& more = {}) const {
        const Outcome outcome = polyglaze(joined({"run", in, "refused.tif"}, more));
        EXPECT_EQ(outcome.status, 1) << in;
        EXPECT_THAT(outcome.err, HasSubstr("cannot read '" + in + "'"));
        EXPECT_THAT(outcome.err, HasSubstr(reason));
        EXPECT_FALSE(fs::exists("refused.tif")) << in;
    }
};

inline VImage one_color(const Samples& pixel, VipsBandFormat format = VIPS_FORMAT_UCHAR) {
    return make_image(1, static_cast<int>(pixel.size()), format, pixel).replicate(32, 32);
}

inline std::string big_endian(std::uint32_t value, int size = 4) {
    std::string bytes;
    for (int shift = 8 * (size - 1); shift >= 0; shift -= 8) {
        bytes += static_cast<char>(value >> shift);
    }
    return bytes;
}

inline std::string little_endian(std::uint32_t value, int size = 4) {
    const std::string bytes = big_endian(value, size);
    return {bytes.rbegin(), bytes.rend()};
}

inline std::string png_chunk(const std::string& name, const std::string& data) {
    const std::string checked = name + data;
    const auto sum = crc32(0, reinterpret_cast<const Bytef*>(checked.data()), checked.size());
    return big_endian(data.size()) + checked + big_endian(sum);
}

/// Writes a PNG file with further chunks before and after its pixels.
inline void write_png(const VImage& image, const std::string& name, const std::string& before,
                      const std::string& after = "") {
    constexpr std::size_t header_size = 33;
    constexpr std::size_t end_size = 12;
    image.write_to_file((name + "[strip]").c_str());
    std::string file = read_file(name);
    file.insert(file.size() - end_size, after);
    write_file(name, file.insert(header_size, before));
}

/// Overwrites the bytes that lie `distance` after the first occurrence of `mark` in a file.
inline void overwrite(const std::string& name, const std::string& mark, std::size_t distance,
                      const std::string& bytes) {
    std::string file = read_file(name);
    write_file(name, file.replace(file.find(mark) + distance, bytes.size(), bytes));
}

inline std::string jpeg_segment(char marker, const std::string& data) {
    return std::string{'\xFF', marker} + big_endian(data.size() + 2, 2) + data;
}

/// The bytes of a JPEG file that starts with these segments.
inline std::string jpeg_with(const VImage& image, const std::string& segments) {
    image.write_to_file("bare.jpg[strip,Q=100]");
    return read_file("bare.jpg").insert(2, segments);
}

}  // namespace cli_test
