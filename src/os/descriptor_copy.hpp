#pragma once

namespace polyglaze::os {

/// A duplicate of a file descriptor, to give to a driver that takes it over only if it succeeds.
class DescriptorCopy {
public:
    /// The original must stay open. Raises `invalid_argument` if it is not open now.
    explicit DescriptorCopy(int original);

    /// Closes the copy, unless it was released or a driver that failed has closed it regardless.
    ~DescriptorCopy();

    DescriptorCopy(const DescriptorCopy&) = delete;
    DescriptorCopy& operator=(const DescriptorCopy&) = delete;

    int get() const { return copy_; }
    void release() { copy_ = -1; }

private:
    int original_;
    int copy_;
};

}  // namespace polyglaze::os
