add_library(p256_cases STATIC cases.cpp collision_cases.cpp edge_cases.cpp number.cpp)
convoy_use_precompiled(test_headers p256_cases)
target_link_libraries(p256_cases PUBLIC test_support PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(p256_cases PROPERTIES UNITY_BUILD ${CONVOY_UNITY})

convoy_gtest(p256_evp SOURCES evp_test.cpp LIBRARIES p256_cases ROUTES opencl cuda vector)

# Convoy's own CPU code.
add_library(p256_stand_ins STATIC intervals.cpp stand_in_curve.cpp)
target_link_libraries(p256_stand_ins PUBLIC convoy_core)
target_compile_options(p256_stand_ins PRIVATE -O1 -fno-sanitize=all -Wno-psabi)
set_source_files_properties(stand_in_curve.cpp PROPERTIES COMPILE_OPTIONS -fno-inline)  # It compiles far sooner.
convoy_gtest(p256_cpu SOURCES comparison_test.cpp euclid_test.cpp halved_scalars_test.cpp verifier_test.cpp
             LIBRARIES p256_cases p256_stand_ins)
convoy_gtest(p256_bounds SOURCES bounds_test.cpp LIBRARIES p256_stand_ins)
convoy_gtest(p256_carries SOURCES carries_test.cpp LIBRARIES p256_cases)
convoy_gtest(p256_tables SOURCES frequent_keys_test.cpp table_store_test.cpp LIBRARIES p256_cases convoy_provider)
convoy_gtest(p256_memory SOURCES memory_test.cpp LIBRARIES p256_cases convoy ENVIRONMENT CONVOY_BACKEND=none)
if(CONVOY_HAS_VECTOR)
  set(earning CONVOY_BACKEND=vector CONVOY_CROSSOVER=2)
  convoy_gtest(p256_earning SOURCES earning_test.cpp LIBRARIES p256_cases convoy ENVIRONMENT ${earning})
  convoy_add_test(p256_earning.no_room COMMAND p256_earning_test ENVIRONMENT ${earning} CONVOY_TABLE_MEMORY=0)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND NOT CONVOY_SANITIZE)
  convoy_gtest(p256_field SOURCES field_test.cpp LIBRARIES p256_cases)
  target_compile_options(p256_field_test PRIVATE -Wno-psabi)
  convoy_add_test(avx_is_private COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/avx_is_private $<TARGET_FILE:convoy_core>)
endif()
if(NOT CONVOY_SANITIZE)  # Their allocators keep what is freed.
  convoy_gtest(p256_resident SOURCES resident_test.cpp LIBRARIES p256_cases convoy
               ENVIRONMENT CONVOY_BACKEND=vector CONVOY_TABLE_MEMORY=8)
endif()
