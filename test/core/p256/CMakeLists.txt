add_library(p256_cases STATIC cases.cpp collision_cases.cpp edge_cases.cpp number.cpp)
convoy_use_precompiled(test_headers p256_cases)
target_link_libraries(p256_cases PUBLIC test_support PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(p256_cases PROPERTIES UNITY_BUILD ${CONVOY_UNITY})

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
if(NOT CONVOY_SANITIZE)  # Their allocators keep what is freed.
  convoy_gtest(p256_resident SOURCES resident_test.cpp LIBRARIES p256_cases convoy
               ENVIRONMENT CONVOY_BACKEND=vector CONVOY_TABLE_MEMORY=8)
endif()
