# The probes need no machine code for other cards than the one that test/gpu/sass inspects: the rest compile their PTX.
list(FILTER CONVOY_CUDA_CODE INCLUDE REGEX sm_90)
convoy_kernel_module(p256_probes OPENCL probes.cl CUDA probes.cl)
add_library(p256_rig STATIC host_runner.cpp probe.cpp rig.cpp)
convoy_use_precompiled(test_headers p256_rig)
convoy_embed_kernel_modules(p256_rig p256_probe_modules)
target_link_libraries(p256_rig PUBLIC p256_cases)
set_source_files_properties(host_runner.cpp PROPERTIES COMPILE_OPTIONS -O1)

convoy_gtest(p256 SOURCES arithmetic_test.cpp damage_test.cpp forms_test.cpp key_cache_test.cpp LIBRARIES p256_rig ROUTES opencl cuda
             ENVIRONMENT GTEST_FILTER=-Slow/*)
convoy_add_test(p256.host COMMAND p256_test --gtest_filter=-Slow/*)
convoy_add_test(p256_slow COMMAND p256_test --gtest_filter=Slow/* ROUTES opencl cuda LABELS slow)

if(CONVOY_HAS_CUDA)
  convoy_gtest(p256_mutation SOURCES mutation_test.cpp LIBRARIES p256_rig cuda_emulator)
endif()
