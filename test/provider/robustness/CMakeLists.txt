add_library(traffic STATIC child.cpp traffic.cpp)
convoy_use_precompiled(test_headers traffic)
target_link_libraries(traffic PUBLIC test_support convoy)

# Blocks in a thread's cache would count as in use.
set(exact_heap GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
convoy_gtest(robustness SOURCES process_test.cpp jobs_test.cpp memory_test.cpp LIBRARIES traffic ROUTES cuda
             ENVIRONMENT ${exact_heap} GTEST_FILTER=-Slow*)
convoy_add_test(robustness_slow COMMAND robustness_test ROUTES opencl ENVIRONMENT ${exact_heap} LABELS slow)
set_target_properties(traffic PROPERTIES UNITY_BUILD ${CONVOY_UNITY})

if(CONVOY_SANITIZE)
  add_library(fibres OBJECT fibres.cpp)
  target_compile_options(fibres PRIVATE -O2 -fno-sanitize=all)
  target_sources(test_support INTERFACE $<TARGET_OBJECTS:fibres>)
elseif(CONVOY_HAS_CUDA AND NOT CMAKE_CROSSCOMPILING)
  foreach(sanitizers address,undefined thread)
    string(REGEX MATCH "[a-z]+" name ${sanitizers})
    convoy_add_test(sanitized_${name} LABELS slow COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sanitized
                    ${PROJECT_BINARY_DIR}/sanitized/${name} ${sanitizers} -DCONVOY_DEPS=${CONVOY_DEPS}
                    -DCONVOY_KERNELS_FROM=${PROJECT_BINARY_DIR})
    set_tests_properties(sanitized_${name} PROPERTIES TIMEOUT 1800)
  endforeach()
endif()
