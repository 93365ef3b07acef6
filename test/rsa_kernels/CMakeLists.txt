convoy_gtest(rsa_kernels SOURCES workload_test.cpp kernels_test.cpp rig.cpp ROUTES opencl cuda
             ENVIRONMENT GTEST_FILTER=-Large/*)
convoy_add_test(rsa_kernels_large COMMAND rsa_kernels_test --gtest_filter=Large/* ROUTES opencl cuda LABELS slow)
