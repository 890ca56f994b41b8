#include "formats/tiff/tiff_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include "formats/common/decoding.hpp"

namespace polyglaze::cli {
namespace {

std::string libtiff_message(const char* format, va_list values) {
    std::array<char, 512> text{};
    std::vsnprintf(text.data(), text.size(), format, values);
    return text.data();
}

/// Whether a warning means that pixels are missing. The JPEG and fax decompressors only warn when
/// they fill in pixels that they could not decode.
bool warns_of_made_up_pixels(std::string_view warning) {
    constexpr std::array signs{"Premature", "premature", "Line length mismatch",
                               "Improper JPEG strip"};
    return std::ranges::any_of(
        signs, [&](const char* sign) { return warning.find(sign) != std::string_view::npos; });
}

bool is_storage_error(int error) {
    return error == ENOSPC || error == EFBIG || error == EDQUOT || error == EIO;
}

}  // namespace

TiffFile::TiffFile(const std::filesystem::path& path, const char* mode) : is_read_(*mode == 'r') {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
    require([&] {
        tiff_.reset(TIFFOpenExt(path.c_str(), mode, options.get()));
        return tiff_ != nullptr;
    });
}

void TiffFile::require(const std::function<bool()>& call) {
    messages_ = {};
    errno = 0;
    if (!call()) {
        fail();
    }
}

void TiffFile::require_intact(const std::function<bool()>& call) {
    require([&] { return call() && messages_.first_error.empty() && messages_.damage.empty(); });
}

bool TiffFile::next_directory() {
    if (TIFFLastDirectory(get()) != 0) {
        return false;
    }
    require([&] { return TIFFReadDirectory(get()) == 1 || messages_.has_loop; });
    return !messages_.has_loop;
}

int TiffFile::on_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                       va_list values) {
    const int error = errno;
    std::string& first = static_cast<TiffFile*>(self)->messages_.first_error;
    if (first.empty()) {
        first = is_storage_error(error) ? std::generic_category().message(error)
                                        : libtiff_message(format, values);
    }
    return 1;
}

int TiffFile::on_warning(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                         va_list values) {
    Messages& messages = static_cast<TiffFile*>(self)->messages_;
    const std::string warning = libtiff_message(format, values);
    if (warns_of_made_up_pixels(warning)) {
        messages.damage = warning;
    }
    if (warning.find("looping") != std::string::npos) {
        messages.has_loop = true;
    }
    return 1;
}

void TiffFile::fail() const {
    std::string reason = messages_.first_error.empty() ? messages_.damage : messages_.first_error;
    if (reason.empty()) {
        reason = "libtiff gives no reason";
    }
    throw is_read_ ? damaged(reason) : std::runtime_error(reason);
}

}  // namespace polyglaze::cli
