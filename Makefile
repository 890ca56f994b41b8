# A thin wrapper over the CMake presets.

.PHONY: all demo test test-configured deb wheel soak docs bench clean

all:
	cmake --preset release
	cmake --build build

demo:
	scripts/install-packages.sh build demo
	$(MAKE) all
	scripts/demo.sh

test-configured:
	scripts/install-packages.sh build test
	scripts/make-venv.sh
	cmake --preset test

test: test-configured
	cmake --build build
	ctest --test-dir build --output-on-failure --no-tests=error --parallel 2

deb: all
	cpack --config build/CPackConfig.cmake -B build/dist

wheel:
	scripts/make-venv.sh
	scripts/make-wheel.sh . build/dist

soak: test-configured
	cmake --build build --target process_tests
	POLYGLAZE_SOAK_SECONDS=600 build/bin/process_tests --gtest_filter='*RandomFaults'

docs: all
	scripts/document_filters.py build/bin/polyglaze

bench: test-configured
	cmake --build build --target polyglaze_cli polyglaze_probe polyglaze_bench api_bench kernel_bench launch_bench sharing_bench \
		pipeline_bench polyglaze_opencl platform_bench halide_bench halide_bench_of_halide polyglaze_python_package
	build/venv/bin/pip install --quiet --requirement bench/requirements.txt
	build/venv/bin/python bench/compile_halide.py build/bin/halide
	cmake --install build --component python --prefix build/python
	PYTHONPATH=build/python build/venv/bin/python bench/run.py --save build/bench.json
	build/venv/bin/python bench/growth.py
	build/bin/launch_bench vulkan
	build/bin/launch_bench opencl
	build/bin/launch_bench gl-compute
	build/bin/pipeline_bench opencl
	build/bin/kernel_bench examples/kernels
	build/bin/sharing_bench auto all
	python3 bench/halide_modules.py build/bin
	PYTHONPATH=build/python build/venv/bin/python bench/python_package.py
	PYTHONPATH=build/python build/venv/bin/python bench/python_pipeline.py
	rm -rf build/vendors
	cp -rL /etc/OpenCL/vendors build/vendors
	echo "$(CURDIR)/build/lib/libpolyglaze-opencl.so" > build/vendors/polyglaze.icd
	echo libsocl-1.3.so.0 > build/vendors/socl.icd
	OCL_ICD_VENDORS=build/vendors build/bin/platform_bench launch idle memory
	OCL_ICD_VENDORS=build/vendors POCL_DEVICES="basic basic" build/bin/platform_bench scaling
	OCL_ICD_VENDORS=build/vendors STARPU_OPENCL_ON_CPUS=1 STARPU_NCPU=0 STARPU_SILENT=1 \
		STARPU_HOME=build build/bin/platform_bench socl

clean:
	rm -rf build
