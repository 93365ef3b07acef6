convoy_gtest(number SOURCES number_test.cpp)
convoy_gtest(fork SOURCES fork_test.cpp)
