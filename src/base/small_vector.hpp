#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

// GCC cannot see that elements which are moved out of the inline storage fit that storage.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif
#include <boost/container/small_vector.hpp>
#pragma GCC diagnostic pop

namespace polyglaze::base {

/// A vector that allocates only beyond `Inline` elements, for the short lists of every launch.
template <class T, std::size_t Inline = 4>
using SmallVector = boost::container::small_vector<T, Inline>;

}  // namespace polyglaze::base

/// Boost 1.74 predates C++20 and does not declare its iterators to be contiguous. With this, a
/// `SmallVector` converts to `std::span`, as a `std::vector` does.
template <class T, bool IsConst>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard lets this be specialized.
struct std::iterator_traits<boost::container::vec_iterator<T*, IsConst>>
    : std::iterator_traits<std::conditional_t<IsConst, const T*, T*>> {};
