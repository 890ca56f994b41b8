# A thin wrapper over the CMake presets.

.PHONY: all demo test bench clean

all:
	cmake --preset release
	cmake --build build

demo:
	scripts/install-packages.sh build demo
	$(MAKE) all
	scripts/demo.sh

test:
	scripts/install-packages.sh build test
	cmake --preset test
	cmake --build build
	ctest --test-dir build --output-on-failure --no-tests=error --parallel 2

bench:
	cmake --preset test
	cmake --build build --target polyglaze_cli polyglaze_bench kernel_bench launch_bench sharing_bench
	python3 bench/run.py --charts docs
	build/bin/launch_bench opencl
	build/bin/launch_bench gl-compute
	build/bin/kernel_bench examples/kernels
	build/bin/sharing_bench auto all

clean:
	rm -rf build
