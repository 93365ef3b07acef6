convoy_gtest(launch_limit SOURCES launch_limit_test.cpp)
