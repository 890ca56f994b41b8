// Shows a photograph through a filter file, in a window whose GL context Polyglaze adopts.

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <fmt/format.h>
#include <vips/vips8>

#include <memory>
#include <stdexcept>

#include "live_filter.hpp"

namespace {

namespace pg = polyglaze;

constexpr const char* usage = R"(usage: viewer PHOTO FILTER.glsl
The filter is read again whenever it is saved.
Up and Down choose a uniform; Left and Right change it, with Shift ten times as fast.
R resets them all, and Escape ends.
)";

/// Scales an image to fit the window, over grey.
constexpr const char* fit_source = R"(
    #pragma input(src)
    #pragma size(window.x, window.y)
    #pragma alpha(premultiplied)
    #pragma adds(alpha)
    uniform vec2 window;
    vec4 mainPixel(ivec2 p) {
        vec2 size = vec2(src_size);
        vec2 at = (vec2(p) + 0.5 - 0.5 * window) * max(size.x / window.x, size.y / window.y);
        vec2 q = at + 0.5 * size - 0.5, weight = fract(q);
        ivec2 corner = ivec2(floor(q));
        vec4 c = mix(mix(src(corner), src(corner + ivec2(1, 0)), weight.x),
                     mix(src(corner + ivec2(0, 1)), src(corner + 1), weight.x), weight.y);
        c *= float(all(lessThan(abs(at), 0.5 * size)));
        return c + (1.0 - c.a) * vec4(0.03, 0.03, 0.03, 1);
    })";

/// Loads a photograph as 8-bit sRGB, upright, and no larger than a screen.
vips::VImage load_photo(const char* path) {
    auto* options = vips::VImage::option()->set("height", 1000)->set("size", VIPS_SIZE_DOWN);
    return vips::VImage::thumbnail(path, 1600, options)
        .colourspace(VIPS_INTERPRETATION_sRGB)
        .cast(VIPS_FORMAT_UCHAR)
        .copy_memory();
}

using Window = std::unique_ptr<GLFWwindow, decltype(&glfwDestroyWindow)>;

Window open_window(int width, int height) {
    Window window(nullptr, glfwDestroyWindow);
    if (glfwInit() == GLFW_TRUE) {
        window.reset(glfwCreateWindow(width, height, "viewer", nullptr, nullptr));
    }
    if (!window) {
        const char* reason = "";
        glfwGetError(&reason);
        throw std::runtime_error(fmt::format("cannot open a window: {}", reason));
    }
    return window;
}

pg::Device adopt(GLFWwindow* window) {
    glfwMakeContextCurrent(window);
    return pg::adopt_gl_context(glfwGetProcAddress);
}

pg::Image upload(const vips::VImage& pixels, const pg::Device& device) {
    const pg::PixelFormat format{pg::SampleType::u8, pixels.bands()};
    const pg::Image on_host({pixels.data(), pixels.width(), pixels.height(), format});
    return on_host.render_to_device({.devices = {device}});
}

class Viewer {
public:
    Viewer(const vips::VImage& pixels, const char* filter_path)
        : window_(open_window(pixels.width(), pixels.height())),
          device_(adopt(window_.get())),
          photo_(upload(pixels, device_)),
          filter_(filter_path) {
        glfwSetWindowUserPointer(window_.get(), this);
        glfwSetWindowRefreshCallback(window_.get(),
                                     [](GLFWwindow* window) { of(window).stale_ = true; });
        glfwSetKeyCallback(
            window_.get(), [](GLFWwindow* window, int key, int, int action, int modifiers) {
                if (action != GLFW_RELEASE) {
                    of(window).press(key, (modifiers & GLFW_MOD_SHIFT) != 0 ? 10 : 1);
                }
            });
    }

    void run() {
        while (glfwWindowShouldClose(window_.get()) == GLFW_FALSE) {
            try {
                stale_ = filter_.reload_if_saved() || stale_;
                if (std::exchange(stale_, false)) {
                    show(filter_.apply(photo_));
                    glfwSetWindowTitle(window_.get(), filter_.describe_selection().c_str());
                }
            } catch (const pg::Error& error) {
                fmt::print(stderr, "{}\n", error.what());
                glfwSetWindowTitle(window_.get(), error.what());
            }
            glfwWaitEventsTimeout(0.1);
        }
        device_.release();
    }

private:
    static Viewer& of(GLFWwindow* window) {
        return *static_cast<Viewer*>(glfwGetWindowUserPointer(window));
    }

    void show(const pg::Image& filtered) const {
        int width = 0;
        int height = 0;
        glfwGetFramebufferSize(window_.get(), &width, &height);
        if (width == 0 || height == 0) {
            return;  // Minimized.
        }
        const pg::Image frame = filtered.apply(fit_, {{"window", {1.0 * width, 1.0 * height}}});
        frame.render(pg::Surface(device_, pg::gl_framebuffer(width, height)));
        glfwSwapBuffers(window_.get());
    }

    void press(int key, double steps) {
        switch (key) {
            case GLFW_KEY_UP: filter_.select(-1); break;
            case GLFW_KEY_DOWN: filter_.select(1); break;
            case GLFW_KEY_LEFT: filter_.adjust(-steps); break;
            case GLFW_KEY_RIGHT: filter_.adjust(steps); break;
            case GLFW_KEY_R: filter_.reset(); break;
            case GLFW_KEY_ESCAPE: glfwSetWindowShouldClose(window_.get(), GLFW_TRUE); break;
            default: return;
        }
        stale_ = true;
    }

    Window window_;
    pg::Device device_;
    pg::Image photo_;
    pg::Filter fit_ = pg::Filter::from_source(fit_source);
    LiveFilter filter_;
    bool stale_ = true;
};

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) {
        fmt::print(stderr, usage);
        return 2;
    }
    int status = 0;
    try {
        if (VIPS_INIT(argv[0]) != 0) {
            throw vips::VError();
        }
        Viewer(load_photo(argv[1]), argv[2]).run();
    } catch (const std::exception& error) {
        fmt::print(stderr, "viewer: {}\n", error.what());
        status = 1;
    }
    glfwTerminate();
    return status;
}
