#include "formats/common/magick.hpp"

#include <mutex>
#include <stdexcept>
#include <string_view>

namespace polyglaze::cli::magick {

Wand new_wand() {
    static std::once_flag started;
    std::call_once(started, MagickWandGenesis);
    return {NewMagickWand(), DestroyMagickWand};
}

std::optional<std::string> failure(const Wand& wand, bool has_succeeded) {
    ExceptionType severity = UndefinedException;
    const Memory<char> text(MagickGetException(wand.get(), &severity), MagickRelinquishMemory);
    if (has_succeeded && severity < ErrorException) {
        return std::nullopt;
    }
    const std::string_view reason = text.get();
    return std::string(reason.substr(0, reason.find(" `")));
}

void require(const Wand& wand, bool has_succeeded) {
    if (const auto reason = failure(wand, has_succeeded)) {
        throw std::runtime_error(*reason);
    }
}

}  // namespace polyglaze::cli::magick
