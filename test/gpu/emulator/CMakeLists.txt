# A libcuda.so.1 that interprets the kernels' PTX on the CPU. For tests only: it is never installed.
if(NOT CONVOY_HAS_CUDA)
  return()
endif()

set(hot_sources ptx/arithmetic.cpp ptx/shortcuts.cpp machine/warp.cpp machine/warp_exchange.cpp machine/warp_memory.cpp)
set(cold_sources
    ptx/builder.cpp ptx/decode_data.cpp ptx/decode_flow.cpp ptx/reader.cpp ptx/source.cpp ptx/symbols.cpp
    machine/launch.cpp machine/memory.cpp
    driver/allocations.cpp driver/control.cpp driver/devices.cpp driver/driver.cpp driver/faults.cpp driver/footprint.cpp
    driver/kernels.cpp driver/streams.cpp)
add_library(cuda_emulator SHARED ${hot_sources} ${cold_sources})
target_include_directories(cuda_emulator PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(cuda_emulator SYSTEM PUBLIC ${CONVOY_CUDA_BIN}/../include)
target_link_libraries(cuda_emulator PRIVATE Threads::Threads)
target_link_options(cuda_emulator PRIVATE LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# AddressSanitizer checks its copies even so. ThreadSanitizer must see its atomics, or it takes them for races.
target_compile_options(cuda_emulator PRIVATE -O2 -fno-semantic-interposition -fno-sanitize=address,undefined)
# No libcuda.so link is made, so nothing can link the emulator by accident.
set_target_properties(cuda_emulator PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/emulator
                      UNITY_BUILD ${CONVOY_UNITY} UNITY_BUILD_MODE GROUP)

# The interpreter's loops must vectorise, which any sanitizer would prevent.
set(hot_options -O3 -fno-sanitize=all)
if(NOT CMAKE_CROSSCOMPILING)
  include(CheckCSourceRuns)
  check_c_source_runs("int main(void) { return !__builtin_cpu_supports(\"avx2\") || !__builtin_cpu_supports(\"fma\"); }"
                      CONVOY_HOST_HAS_AVX2)
  if(CONVOY_HOST_HAS_AVX2)
    list(APPEND hot_options -mavx2 -mfma)
  endif()
endif()
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS "${hot_options}")
set_source_files_properties(${cold_sources} PROPERTIES UNITY_GROUP cold)

convoy_gtest(emulator SOURCES tests/driver_test.cpp tests/execution_test.cpp tests/fault_test.cpp tests/instruction_test.cpp
             LIBRARIES cuda_emulator)
