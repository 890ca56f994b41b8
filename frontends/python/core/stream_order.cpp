#include "stream_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace polyglaze::python {

StreamOrder::StreamOrder(Tensors tensors) : tensors_(std::move(tensors)) {
    std::ranges::sort(tensors_);
    streams_.reserve(tensors_.size());
    for (const Tensor* tensor : tensors_) {
        const int first = tensors_.front()->producer().ordinal();
        if (const int own = tensor->producer().ordinal(); own != first) {
            throw Error(ErrorCode::invalid_argument,
                        fmt::format("the tensors are on two cards, cuda:{} and cuda:{}; move them "
                                    "to one",
                                    std::min(first, own), std::max(first, own)));
        }
        streams_.push_back(tensor->producer().stream_for_work());
    }
}

bool StreamOrder::is_followed(const Tensor& tensor) const {
    return streams_.at(std::ranges::find(tensors_, &tensor) - tensors_.begin()).is_producers;
}

void StreamOrder::Holding::take_all() {
    for (; count_ < order_.tensors_.size(); ++count_) {
        Tensor& tensor = *order_.tensors_[count_];
        std::unique_lock lock(tensor.stream_mutex_);
        tensor.set_stream(order_.streams_[count_].handle);
        ++tensor.users_of_stream_;
        lock.release();
    }
}

StreamOrder::Holding::~Holding() {
    while (count_ > 0) {
        Tensor& tensor = *order_.tensors_[--count_];
        --tensor.users_of_stream_;
        tensor.stream_mutex_.unlock();
    }
}

}  // namespace polyglaze::python
