#pragma once

#include <cstdlib>
#include <exception>
#include <iostream>
#include <random>
#include <vector>

#include <polyglaze/polyglaze.hpp>

namespace pg = polyglaze;

/// Random numbers from 0 to 1, which are the same in every run.
inline std::vector<float> random_numbers(std::size_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<float> distribution;
    std::vector<float> numbers(count);
    for (float& number : numbers) {
        number = distribution(random);
    }
    return numbers;
}

/// The `main` of each example. `agrees_with_cpu` gets the kernel whose file is on the command line.
inline int run_example(int argc, char** argv, bool (*agrees_with_cpu)(const pg::Kernel&)) {
    if (argc != 2) {
        std::cerr << "usage: " << argv[0] << " KERNEL.comp\n";
        return 2;
    }
    try {
        const bool agrees = agrees_with_cpu(pg::Kernel::from_file(argv[1]));
        std::cout << (agrees ? "The CPU agrees.\n" : "The CPU disagrees.\n");
        return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return EXIT_FAILURE;
    }
}
