convoy_gtest(number SOURCES number_test.cpp)
convoy_gtest(fork SOURCES fork_test.cpp)
convoy_gtest(table_memory SOURCES table_memory_test.cpp)
convoy_gtest(cores SOURCES cores_test.cpp)
