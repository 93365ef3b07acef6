# A benchmark, not a test: build/test/host_cost.
add_executable(host_cost host_cost.cpp)
target_link_libraries(host_cost PRIVATE convoy_provider)
target_compile_options(host_cost PRIVATE -O2)
set_target_properties(host_cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
