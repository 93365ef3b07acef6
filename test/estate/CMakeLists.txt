add_library(estate_cases STATIC cases.cpp model.cpp)
target_link_libraries(estate_cases PUBLIC test_support)
set_source_files_properties(model.cpp PROPERTIES COMPILE_OPTIONS -O2)

convoy_gtest(estate_cpu SOURCES cpu_test.cpp LIBRARIES estate_cases)
