# The tests import the package as a wheel would hold it.
set(site ${PROJECT_BINARY_DIR}/python)
polyglaze_add_test(python-install
    ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --component python --prefix ${site})
set_tests_properties(python-install PROPERTIES FIXTURES_SETUP python_package)

set(with_package ${CMAKE_COMMAND} -E env PYTHONPATH=${site})
polyglaze_add_test(python ${with_package} POLYGLAZE_TEST_MOCK=$<TARGET_FILE:mock_opencl>
    ${Python_EXECUTABLE} -m pytest ${CMAKE_CURRENT_SOURCE_DIR})
polyglaze_spare_pocl(python)
polyglaze_add_test(python-tensors ${with_package} LD_LIBRARY_PATH=${mock_cuda_folder}
    ${Python_EXECUTABLE} -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/test_tensors.py)
set_tests_properties(python-tensors PROPERTIES FIXTURES_REQUIRED python_package)
polyglaze_add_test(python-types ${with_package}
    ${Python_EXECUTABLE} -m mypy --config-file ${PROJECT_SOURCE_DIR}/pyproject.toml
    ${site}/polyglaze ${CMAKE_CURRENT_SOURCE_DIR}/typed_usage.py)
set_tests_properties(python python-types PROPERTIES FIXTURES_REQUIRED python_package COST 40)
