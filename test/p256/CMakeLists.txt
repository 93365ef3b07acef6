add_library(p256_cases STATIC cases.cpp collision_cases.cpp edge_cases.cpp number.cpp)
convoy_use_precompiled(test_headers p256_cases)
target_link_libraries(p256_cases PUBLIC test_support PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(p256_cases PROPERTIES UNITY_BUILD ${CONVOY_UNITY})

# The probes need no machine code for other cards than the one that test/sass inspects: the rest compile their PTX.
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

convoy_gtest(p256_evp SOURCES evp_test.cpp LIBRARIES p256_cases ROUTES opencl cuda vector)

# Convoy's own CPU code. The second is the part that runs under the sanitizers too.
convoy_gtest(p256_cpu SOURCES bounds_test.cpp carries_test.cpp comparison_test.cpp verifier_test.cpp LIBRARIES p256_cases)
set_target_properties(p256_cpu_test PROPERTIES UNITY_BUILD OFF)  # carries_test.cpp compiles the fields in other namespaces.
convoy_gtest(p256_tables SOURCES frequent_keys_test.cpp table_store_test.cpp LIBRARIES p256_cases convoy_provider)
convoy_gtest(p256_memory SOURCES memory_test.cpp LIBRARIES p256_cases convoy ENVIRONMENT CONVOY_BACKEND=none)
if(CONVOY_HAS_VECTOR)
  convoy_gtest(p256_earning SOURCES earning_test.cpp LIBRARIES p256_cases convoy ENVIRONMENT CONVOY_BACKEND=vector)
  convoy_add_test(p256_earning.no_room COMMAND p256_earning_test ENVIRONMENT CONVOY_BACKEND=vector CONVOY_TABLE_MEMORY=0)
endif()
if(CONVOY_HIGHWAY_INCLUDE AND NOT CONVOY_SANITIZE)
  convoy_add_test(p256_avx2_is_private COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/avx2_is_private $<TARGET_FILE:convoy_core>)
endif()

if(CONVOY_HAS_CUDA)
  convoy_gtest(p256_mutation SOURCES mutation_test.cpp LIBRARIES p256_rig cuda_emulator)
endif()
