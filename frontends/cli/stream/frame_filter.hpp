#pragma once

#include <cstddef>
#include <vector>

#include "commands.hpp"
#include "files/further_inputs.hpp"
#include "stream/frame_layout.hpp"

namespace polyglaze::cli {

/// Applies a stream's steps to raw frames, from one frame's bytes to another's.
class FrameFilter {
public:
    /// Refuses wrong steps and sizes. It needs no device.
    explicit FrameFilter(const StreamRequest& request);

    const std::vector<Step>& steps() const noexcept { return steps_; }
    const FrameLayout& input() const noexcept { return input_; }
    const FrameLayout& output() const noexcept { return output_; }

    void move_inputs_to_device(const RenderOptions& options) {
        further_inputs_.move_to_device(options);
    }

    /// Filters one frame. Several threads may call it at once. A report in the options covers all
    /// the renders that the frame takes.
    void render(std::byte* from, std::byte* to, const RenderOptions& options) const;

private:
    struct Plane {
        Image image;
        ImageView destination;
    };

    FrameSize output_size() const;
    Image filtered(std::byte* from) const;
    Image decoded(std::byte* from) const;
    std::vector<Plane> encoded(const Image& image, std::byte* to) const;
    std::vector<Plane> repacked(std::byte* from, std::byte* to) const;
    void encode(const Image& image, std::byte* to, const RenderOptions& options,
                RenderReport& whole) const;
    static void render_planes(const std::vector<Plane>& planes, const RenderOptions& options,
                              RenderReport& whole);
    Image convert(const Image& image, std::string_view filter,
                  std::vector<Argument> arguments) const;

    const StreamRequest& request_;
    FrameLayout input_;
    std::vector<Step> steps_;
    FurtherInputs further_inputs_;
    FrameLayout output_;
};

}  // namespace polyglaze::cli
