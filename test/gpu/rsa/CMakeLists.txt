add_library(rsa_rig STATIC rig.cpp host_group.cpp host_launch.cpp)
convoy_use_precompiled(test_headers rsa_rig)
target_link_libraries(rsa_rig PUBLIC test_support)
# An optimiser is what turns masks into branches, and drops wipes.
set_source_files_properties(host_group.cpp host_launch.cpp constant_time.cpp PROPERTIES COMPILE_OPTIONS -O2)

# OpenCL runs the form that a GPU gets. PoCL compiles that three times as fast without its optimiser, and once more for
# each size of work-group, so the classes whose teams are not a power of two are left to the slow tests.
set(in_groups CONVOY_TUNE_RSA_IN_GROUPS=1 POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable)
convoy_gtest(rsa_kernels SOURCES workload_test.cpp kernels_test.cpp LIBRARIES rsa_rig ROUTES cuda
             ENVIRONMENT GTEST_FILTER=-Large/*)
convoy_add_test(rsa_kernels COMMAND rsa_kernels_test ROUTES opencl ENVIRONMENT ${in_groups} GTEST_FILTER=-Large/*:*/3072)
convoy_add_test(rsa_kernels_large COMMAND rsa_kernels_test --gtest_filter=Large/* ROUTES cuda LABELS slow)
convoy_add_test(rsa_kernels_large COMMAND rsa_kernels_test --gtest_filter=Large/*:*/3072 ROUTES opencl
                ENVIRONMENT ${in_groups} LABELS slow)
convoy_add_test(rsa_kernels_in_small_groups COMMAND rsa_kernels_test --gtest_filter=Large/RsaClass.*/8192 ROUTES opencl
                ENVIRONMENT ${in_groups} POCL_MAX_WORK_GROUP_SIZE=32 LABELS slow)

# The form that a CPU gets. It is not forced, because on a real GPU one thread would run for seconds.
convoy_add_test(rsa_one_thread COMMAND rsa_kernels_test --gtest_filter=Small/*:RsaPrivate.* ROUTES opencl)
convoy_add_test(rsa_one_thread_large COMMAND rsa_kernels_test --gtest_filter=Large/* ROUTES opencl LABELS slow)

if(CONVOY_HAS_CUDA)
  convoy_gtest(rsa_emulator SOURCES emulator_test.cpp LIBRARIES rsa_rig cuda_emulator ROUTES cuda)

  foreach(limbs 8 12 16)
    convoy_kernel_module(rsa_fp64_probe_${limbs} CUDA fp64_probe.cu ONLY sm_90 DEFINES RSA_OWN_LIMBS=${limbs})
  endforeach()
  convoy_gtest(rsa_fp64 SOURCES fp64_test.cpp LIBRARIES rsa_rig p256_cases ROUTES cuda)
  convoy_embed_kernel_modules(rsa_fp64_test rsa_probe_modules)
endif()

convoy_constant_time_test(rsa_constant_time rsa_rig)
