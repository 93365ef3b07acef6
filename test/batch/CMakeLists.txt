convoy_gtest(batch SOURCES simulation.cpp routing_test.cpp fakes.cpp engine_test.cpp jobs_test.cpp arrays_test.cpp)
set_source_files_properties(simulation.cpp PROPERTIES COMPILE_OPTIONS -O1)
