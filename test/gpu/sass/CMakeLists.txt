# Checks of the compiled sm_90 code, which need NVIDIA's disassemblers.
find_path(CONVOY_SASS_TOOLS nvdisasm HINTS ${CONVOY_NVIDIA_TOOLS} ${CONVOY_CUDA_BIN})
if(NOT sm_90 IN_LIST CONVOY_CUDA_CODE OR NOT EXISTS ${CONVOY_SASS_TOOLS}/cuobjdump)
  message(STATUS "Convoy: not checking the compiled code, for want of sm_90 code, nvdisasm or cuobjdump")
  return()
endif()

file(CREATE_LINK ${CONVOY_SASS_TOOLS} ${CMAKE_CURRENT_BINARY_DIR}/tools SYMBOLIC)

set(numbered ${CONVOY_KERNEL_DIR}/p256_with_lines.sm_90.cubin)
add_custom_command(
  OUTPUT ${numbered}
  COMMAND ${CONVOY_CUDA_BIN}/ptxas -arch=sm_90 -lineinfo ${CONVOY_KERNEL_DIR}/p256.ptx -o ${numbered}
  DEPENDS ${CONVOY_KERNEL_DIR}/p256.ptx VERBATIM)

convoy_gtest(sass SOURCES budget_test.cpp machine_code.cpp p256_executed_test.cpp rsa_loops_test.cpp ${numbered}
             LIBRARIES p256_rig cuda_emulator ENVIRONMENT GTEST_FILTER=-Slow.*)
convoy_add_test(sass_slow COMMAND sass_test --gtest_filter=Slow.* LABELS slow)
