#include "formats/common/libvips_save.hpp"

#include <array>
#include <exception>
#include <stdexcept>

#include "formats/common/libvips.hpp"
#include "formats/common/stdio_file.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli::libvips {
namespace {

using vips::VImage;

/// A libvips image whose rows are those of a reader's open page.
class PulledImage {
public:
    PulledImage(PageReader& pages, const Page& page) : pages_(&pages), page_(&page) {}

    /// The image can be read once, from the top down, while this object lives.
    VImage image() {
        const VImage image(vips_image_new());
        vips_image_init_fields(image.get_image(), static_cast<int>(page_->width),
                               static_cast<int>(page_->height), page_->format.channels,
                               band_format(page_->format.type), VIPS_CODING_NONE,
                               VIPS_INTERPRETATION_MULTIBAND, 1, 1);
        if (vips_image_pipeline_array(image.get_image(), VIPS_DEMAND_STYLE_THINSTRIP,
                                      std::array<VipsImage*, 1>{}.data()) != 0 ||
            vips_image_generate(image.get_image(), nullptr, generate, nullptr, this, nullptr) !=
                0) {
            throw vips::VError();
        }
        // `sequential` serializes the requests of libvips's threads, in row order.
        return image.sequential(VImage::option()->set("tile_height", strip_height));
    }

    /// Raises any error of the reader. It was stored because an exception cannot pass through
    /// libvips.
    void rethrow_any_failure() const {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

private:
    static int generate(VipsRegion* region, void* /*sequence*/, void* context, void* /*unused*/,
                        gboolean* /*stop*/) {
        auto& self = *static_cast<PulledImage*>(context);
        try {
            self.rethrow_any_failure();
            self.fill(*region);
            return 0;
        } catch (...) {
            self.failure_ = std::current_exception();
            return -1;
        }
    }

    void fill(VipsRegion& region) {
        const VipsRect& wanted = region.valid;
        const std::int64_t stride = VIPS_REGION_LSKIP(&region);
        if (wanted.top != next_row_ || stride != row_bytes(page_->width, page_->format)) {
            throw std::runtime_error("the encoder does not read from the top down");
        }
        pages_->read_rows({region.data, wanted.width, wanted.height, page_->format});
        next_row_ += wanted.height;
    }

    PageReader* pages_;
    const Page* page_;
    int next_row_ = 0;
    std::exception_ptr failure_;
};

/// A file that a saver writes to. A failed write is stored and raised by `finish`, since savers
/// ignore the failure of their last write.
class FileTarget {
public:
    explicit FileTarget(const std::filesystem::path& path) : file_(path, "wb") {
        g_signal_connect(target_.get_target(), "write", G_CALLBACK(write), this);
    }

    FileTarget(const FileTarget&) = delete;
    FileTarget& operator=(const FileTarget&) = delete;

    const vips::VTarget& target() const { return target_; }

    void finish() {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        file_.close();
    }

private:
    static gint64 write(VipsTargetCustom* /*target*/, const void* bytes, gint64 count,
                        FileTarget* self) {
        try {
            self->file_.write(byte_view(bytes, count));
        } catch (...) {
            self->failure_ = std::current_exception();
        }
        return count;
    }

    StdioFile file_;
    std::exception_ptr failure_;
    vips::VTarget target_{VIPS_TARGET(vips_target_custom_new())};
};

}  // namespace

void save(const char* saver, const std::filesystem::path& path, PageReader& pages, const Page& page,
          const std::function<VImage(const VImage&)>& prepare) {
    require_operation(saver);
    PulledImage pulled(pages, page);
    FileTarget file(path);
    try {
        const VImage image = prepare(pulled.image());
        VImage::call(saver, VImage::option()->set("in", image)->set("target", file.target()));
    } catch (const vips::VError& error) {
        const std::string cause = reason(error);
        pulled.rethrow_any_failure();
        throw std::runtime_error(cause);
    }
    pulled.rethrow_any_failure();
    file.finish();
}

}  // namespace polyglaze::cli::libvips
