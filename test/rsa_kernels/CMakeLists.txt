convoy_gtest(rsa_workload SOURCES workload_test.cpp)
