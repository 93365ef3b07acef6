convoy_gtest(number SOURCES number_test.cpp)
