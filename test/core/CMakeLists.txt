convoy_gtest(workloads SOURCES algorithms_test.cpp)
