convoy_gtest(workloads SOURCES list_test.cpp)
