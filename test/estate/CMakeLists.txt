add_library(estate_cases STATIC cases.cpp model.cpp)
target_link_libraries(estate_cases PUBLIC test_support)
set_source_files_properties(model.cpp PROPERTIES COMPILE_OPTIONS -O2)

convoy_gtest(estate_cpu SOURCES cpu_test.cpp LIBRARIES estate_cases)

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
