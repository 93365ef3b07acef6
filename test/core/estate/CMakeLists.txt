add_library(estate_cases STATIC cases.cpp evp.cpp model.cpp)
convoy_use_precompiled(test_headers estate_cases)
target_link_libraries(estate_cases PUBLIC test_support)
set_source_files_properties(model.cpp PROPERTIES COMPILE_OPTIONS -O2)

convoy_gtest(estate_routes SOURCES routes_test.cpp LIBRARIES estate_cases convoy ROUTES none opencl cuda)
if(CONVOY_HAS_CUDA)
  convoy_gtest(estate_emulator SOURCES emulator_test.cpp LIBRARIES estate_cases cuda_emulator ENVIRONMENT ${CONVOY_WHOLE_LAUNCHES})
endif()

set(slow_tests EstateLarge.*gift*)
convoy_gtest(estate_cpu SOURCES cpu_test.cpp convention_test.cpp large_test.cpp LIBRARIES estate_cases convoy
             ENVIRONMENT GTEST_FILTER=-${slow_tests})
convoy_add_test(estate_cpu_slow COMMAND estate_cpu_test ENVIRONMENT GTEST_FILTER=${slow_tests}
                LABELS slow)
if(NOT CONVOY_SANITIZE AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  target_sources(estate_cpu_test PRIVATE stack_test.cpp) # Other builds have deeper frames than the product wipes.
endif()
if(NOT CONVOY_SANITIZE)
  convoy_add_test(estate_openssl_speed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/speed_test.sh ${PROJECT_BINARY_DIR})
endif()

function(estate_program name)
  add_executable(estate_${name} ${name}.cpp)
  target_link_libraries(estate_${name} PRIVATE estate_cases)
  set_target_properties(estate_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
endfunction()

estate_program(speed)

find_program(CONVOY_VALGRIND valgrind)
if(CONVOY_VALGRIND AND NOT CONVOY_SANITIZE)
  estate_program(constant_time)
  set(check ${CONVOY_VALGRIND} --quiet --error-exitcode=1 $<TARGET_FILE:estate_constant_time>)
  convoy_add_test(estate_constant_time COMMAND ${check})
  convoy_add_test(estate_constant_time_sees_a_leak COMMAND ${check} leak)
  set_tests_properties(estate_constant_time_sees_a_leak PROPERTIES PASS_REGULAR_EXPRESSION "Use of uninitialised value")
endif()

find_program(CONVOY_NODE node)
find_program(CONVOY_CHROMIUM chromium)
if(NOT TARGET convoy_wasm OR NOT CONVOY_NODE)
  message(STATUS "Convoy: skipping the WebAssembly tests, because they need the module and node")
  return()
endif()
estate_program(peer)
convoy_add_test(estate_node COMMAND ${CONVOY_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/wasm_test.mjs ${PROJECT_BINARY_DIR})
if(CONVOY_CHROMIUM)
  convoy_add_test(estate_chromium LABELS slow COMMAND ${CONVOY_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/browser_test.mjs
                                                      ${PROJECT_BINARY_DIR} ${CONVOY_CHROMIUM})
else()
  message(STATUS "Convoy: skipping the browser test, because chromium was not found")
endif()
