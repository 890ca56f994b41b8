#include "formats/common/libvips_target.hpp"

#include <algorithm>
#include <stdexcept>

#include "errors.hpp"

namespace polyglaze::cli::libvips {

FileTarget::FileTarget(const std::filesystem::path& path)
    : file_(path, std::ios::binary), target_(VIPS_TARGET(vips_target_custom_new())) {
    note_any_failure();
    g_signal_connect(target_.get_target(), "write", G_CALLBACK(write), this);
    g_signal_connect(target_.get_target(), "seek", G_CALLBACK(seek), this);
}

gint64 FileTarget::write(VipsTargetCustom* /*target*/, const void* bytes, gint64 count,
                         FileTarget* self) {
    self->file_.write(static_cast<const char*>(bytes), count);
    self->note_any_failure();
    self->position_ += count;
    self->size_ = std::max(self->size_, self->position_);
    return count;
}

gint64 FileTarget::seek(VipsTargetCustom* /*target*/, gint64 offset, int whence, FileTarget* self) {
    if (whence != SEEK_SET) {
        offset += whence == SEEK_CUR ? self->position_ : self->size_;
    }
    self->file_.seekp(offset);
    self->note_any_failure();
    return self->position_ = offset;
}

void FileTarget::note_any_failure() {
    if (!file_ && !failure_) {
        failure_ = system_reason();
    }
}

void FileTarget::finish() {
    file_.close();
    note_any_failure();
    if (failure_) {
        throw std::runtime_error(*failure_);
    }
}

}  // namespace polyglaze::cli::libvips
