// A tiled product of two matrices whose sizes are not multiples of the tile size.

#include <cmath>

#include "example.hpp"

namespace {

constexpr std::size_t rows = 150;
constexpr std::size_t inner = 203;
constexpr std::size_t columns = 97;

bool agrees_with_cpu(const pg::Kernel& multiply) {
    const std::vector<float> a = random_numbers(rows * inner, 1);
    const std::vector<float> b = random_numbers(inner * columns, 2);
    const pg::Buffer c = pg::Buffer::of<float>({columns, rows});
    multiply.launch({(columns + 15) / 16, (rows + 15) / 16}, {{"a", pg::Buffer::from(a)},
                                                              {"b", pg::Buffer::from(b)},
                                                              {"c", c},
                                                              {"rows", rows},
                                                              {"inner", inner},
                                                              {"columns", columns}});

    const pg::Mapping product = c.map(pg::MapMode::read);
    bool agrees = true;
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t column = 0; column < columns; ++column) {
            double expected = 0;
            for (std::size_t k = 0; k < inner; ++k) {
                expected += double{a[row * inner + k]} * b[k * columns + column];
            }
            agrees &= std::abs(product.at<float>(column, row) - expected) < 1e-5 * expected;
        }
    }
    return agrees;
}

}  // namespace

int main(int argc, char** argv) {
    return run_example(argc, argv, agrees_with_cpu);
}
