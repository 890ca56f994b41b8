// Prints the sum of three times each number below 10,000, by Boost.Compute on its default device.

#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/fill.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>

#include <iostream>
#include <numeric>
#include <vector>

namespace compute = boost::compute;

int main() try {
    std::vector<int> on_host(10'000);
    std::iota(on_host.begin(), on_host.end(), 0);

    compute::command_queue& queue = compute::system::default_queue();
    const compute::vector<int> numbers(on_host.begin(), on_host.end(), queue);
    compute::vector<int> products(numbers.size(), queue.get_context());
    compute::fill(products.begin(), products.end(), 3, queue);
    compute::transform(numbers.begin(), numbers.end(), products.begin(), products.begin(),
                       compute::multiplies<int>(), queue);
    int sum = 0;
    compute::reduce(products.begin(), products.end(), &sum, queue);
    std::cout << sum << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
