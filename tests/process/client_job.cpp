#include "client_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "client_scene.hpp"

namespace polyglaze::test {
namespace {

constexpr double job_sigma = 0.6;

Image applied(const Image& image, Job::Step step) {
    static const Filter turn = Filter::from_source(
        "#pragma input(src)\nvec4 mainPixel(ivec2 p) { return src(src_size - 1 - p); }");
    switch (step) {
        case Job::Step::blur: return image.apply("blur", {{"sigma", job_sigma}});
        case Job::Step::dim: return image.apply("exposure", {{"stops", -1}});
        case Job::Step::mirror: return image.apply("flip");
        default: return image.apply(turn);
    }
}

std::vector<double> expected_of(const Job& job, const Levels& input) {
    std::vector<double> image(input.begin(), input.end());
    for (const Job::Step step : job.steps) {
        if (step == Job::Step::blur) {
            image = blur_rows(blur_rows(image, job.width, job_sigma), job.height, job_sigma);
        } else if (step == Job::Step::dim) {
            std::ranges::for_each(image, [](double& value) { value /= 2; });
        } else if (step == Job::Step::turn) {
            std::ranges::reverse(image);
        } else {
            for (auto row = image.begin(); row != image.end(); row += job.width) {
                std::reverse(row, row + job.width);
            }
        }
    }
    return image;
}

/// Each row must pass once, and in its order.
void pass_rows(std::int64_t& next_row, const Region& region) {
    require(std::exchange(next_row, next_row + region.height) == region.y, "rows are out of order");
}

Image source_of(const Job& job, const Levels& input, const RenderOptions& options) {
    if (job.source == Job::Source::callback) {
        const auto supply = [&input, next_row = std::make_shared<std::int64_t>()](
                                const Region& region, const ImageView& rows) {
            pass_rows(*next_row, region);
            std::copy_n(&input[region.y * rows.width], rows.width * rows.height,
                        static_cast<std::uint8_t*>(rows.data));
        };
        return Image::from_callback(job.width, job.height, linear_grey, supply);
    }
    const Image pixels({input.data(), job.width, job.height, linear_grey});
    return job.source == Job::Source::host ? pixels : pixels.render_to_device(linear_grey, options);
}

Levels rendered(const Job& job, const Image& image, const RenderOptions& options) {
    Levels output(static_cast<std::size_t>(job.width) * job.height, 255);
    if (job.sink == Job::Sink::callback) {
        std::int64_t next_row = 0;
        const auto take = [&](const Region& region, const ConstImageView& rows) {
            pass_rows(next_row, region);
            std::copy_n(static_cast<const std::uint8_t*>(rows.data), rows.width * rows.height,
                        &output[region.y * rows.width]);
        };
        image.render_to_callback(linear_grey, take, options);
        return output;
    }
    (job.sink == Job::Sink::device ? image.render_to_device(linear_grey, options) : image)
        .render({output.data(), job.width, job.height, linear_grey}, options);
    return output;
}

void check_statistics(const ChannelStatistics& found, const std::vector<double>& expected) {
    const auto count = std::reduce(found.histogram.begin(), found.histogram.end());
    require(count == expected.size(), fmt::format("{} pixels were counted", count));
    const double mean = std::reduce(expected.begin(), expected.end()) / static_cast<double>(count);
    require(std::abs(255 * found.mean - mean) <= 1, "the mean is wrong");
}

}  // namespace

Job Job::at_random(std::mt19937& random, int most_steps) {
    const auto up_to = [&](int most) { return std::uniform_int_distribution(0, most)(random); };
    Job job{.source = static_cast<Source>(up_to(2)),
            .sink = static_cast<Sink>(up_to(3)),
            .width = 1 + up_to(300),
            .height = 1 + up_to(200),
            .tile_edge = 32 * up_to(4)};
    job.steps.resize(1 + up_to(most_steps - 1));
    std::ranges::generate(job.steps, [&] { return static_cast<Step>(up_to(3)); });
    return job;
}

void Job::run(const RenderOptions& options) const {
    RenderOptions tiled = options;
    tiled.max_tile_edge = tile_edge;
    const Levels input = pattern(width, height);
    Image image = source_of(*this, input, tiled);
    for (const Step step : steps) {
        image = applied(image, step);
    }
    if (sink == Sink::statistics) {
        check_statistics(image.statistics(linear_grey, 16, tiled).at(0), expected_of(*this, input));
    } else {
        check_levels(rendered(*this, image, tiled), expected_of(*this, input));
    }
}

std::string Job::describe() const {
    std::string digits;
    for (const Step step : steps) {
        digits += std::to_string(static_cast<int>(step));
    }
    return fmt::format("{}x{} in tiles of {}, from source {} by steps {} to sink {}", width, height,
                       tile_edge, static_cast<int>(source), digits, static_cast<int>(sink));
}

}  // namespace polyglaze::test
