add_library(rsa_rig STATIC rig.cpp host_launch.cpp)
convoy_use_precompiled(test_headers rsa_rig)
target_link_libraries(rsa_rig PUBLIC test_support)
# An optimiser is what turns masks into branches, and drops wipes.
set_source_files_properties(host_launch.cpp constant_time.cpp PROPERTIES COMPILE_OPTIONS -O2)

convoy_gtest(rsa_kernels SOURCES workload_test.cpp kernels_test.cpp LIBRARIES rsa_rig ROUTES opencl cuda
             ENVIRONMENT GTEST_FILTER=-Large/*)
set_target_properties(rsa_kernels_test PROPERTIES UNITY_BUILD ${CONVOY_UNITY})
convoy_add_test(rsa_kernels_large COMMAND rsa_kernels_test --gtest_filter=Large/* ROUTES opencl cuda LABELS slow)
if(CONVOY_HAS_CUDA)
  convoy_gtest(rsa_emulator SOURCES emulator_test.cpp LIBRARIES rsa_rig cuda_emulator ROUTES cuda)
endif()

find_program(CONVOY_VALGRIND valgrind)
if(CONVOY_VALGRIND AND NOT CONVOY_SANITIZE)
  add_executable(rsa_constant_time constant_time.cpp)
  target_link_libraries(rsa_constant_time PRIVATE rsa_rig)
  set(valgrind ${CONVOY_VALGRIND} --quiet --error-exitcode=1 $<TARGET_FILE:rsa_constant_time>)
  convoy_add_test(rsa_constant_time COMMAND ${valgrind})
  convoy_add_test(rsa_constant_time_sees_a_leak COMMAND ${valgrind} leak)
  set_tests_properties(rsa_constant_time_sees_a_leak PROPERTIES PASS_REGULAR_EXPRESSION "depends on uninitialised value")
endif()
