convoy_gtest(opencl_runner SOURCES runner_test.cpp ROUTES opencl ENVIRONMENT GTEST_FILTER=-OtherImplementation.*)

# Sets `implementation` to the variables under which the loader offers this driver alone, and adds a test of that.
function(choose_implementation name library platform)
  set(vendors ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(CONFIGURE OUTPUT ${vendors}/${name}.icd CONTENT "${library}\n")
  set(variables OCL_ICD_VENDORS=${vendors}/ OCL_ICD_FILENAMES= CONVOY_TUNE_RSA_IN_GROUPS=1 ${ARGN})
  convoy_add_test(${name}_platform COMMAND opencl_runner_test --gtest_filter=*.IsTheOnlyPlatform ROUTES opencl
                  ENVIRONMENT ${variables} CONVOY_TEST_PLATFORM=${platform} LABELS slow)
  set(implementation ROUTES opencl LABELS slow ENVIRONMENT ${variables} PARENT_SCOPE)
endfunction()

# Intel's CPU runtime has a compiler of its own, and runs the kernels optimised and in vector lanes. It keeps no cache
# and compiles anew for each context, so of the P-256 tests, which make one each, only a few run.
set(intel ${CONVOY_DEPS}/venv/lib/libintelocl.so)
if(EXISTS ${intel} AND NOT CMAKE_CROSSCOMPILING)
  # That pass of its compiler reads freed memory, and at times crashes. It works on barriers, which Convoy's kernels
  # have on a CPU only when a test asks for RSA in groups.
  choose_implementation(intel ${intel} "Intel(R) OpenCL"
                        CL_CONFIG_LLVM_OPTIONS=-opt-disable=sycl-kernel-reduce-cross-barrier-values)
  convoy_add_test(intel_runner COMMAND opencl_runner_test --gtest_filter=OpenClRunner.* ${implementation})
  convoy_add_test(intel_rsa_kernels COMMAND rsa_kernels_test ${implementation})
  convoy_add_test(intel_rsa COMMAND rsa_test ${implementation})
  convoy_add_test(intel_p256 COMMAND p256_test --gtest_filter=P256Arithmetic.*:P256Tables.ComeAndGo*
                  ${implementation})
  convoy_add_test(intel_estate COMMAND estate_routes_test ${implementation})
else()
  message(STATUS "Convoy: not testing on Intel's OpenCL runtime, which scripts/setup --all installs on x86-64")
endif()

# Mesa is what AMD's and Intel's cards get by default. Its compiler is theirs, but here llvmpipe runs the code. Mesa 22
# offers that under the first variable, and later versions under the second.
find_library(CONVOY_MESA libRusticlOpenCL.so.1 PATHS ${CONVOY_DEPS}/mesa/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
if(CONVOY_MESA AND NOT CMAKE_CROSSCOMPILING)
  choose_implementation(mesa ${CONVOY_MESA} rusticl LP_CL=1 RUSTICL_ENABLE=llvmpipe
                        MESA_SHADER_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/mesa-cache)
  convoy_add_test(mesa_runner COMMAND opencl_runner_test --gtest_filter=OpenClRunner.*:*.Llvmpipe* ${implementation})
  convoy_add_test(mesa_rsa_kernels COMMAND rsa_kernels_test --gtest_filter=-Large/*:*/3072:*/4096 ${implementation})
  convoy_add_test(mesa_estate COMMAND estate_routes_test ${implementation})
endif()

# Oclgrind interprets kernels, and prints each race, stray access or barrier that only some threads reach.
find_library(CONVOY_OCLGRIND oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(CONVOY_OCLGRIND)
  choose_implementation(oclgrind ${CONVOY_OCLGRIND} Oclgrind OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1
                        OCLGRIND_CHECK_API=1 OCLGRIND_BUILD_OPTIONS=-cl-opt-disable OCLGRIND_MAX_ERRORS=5)
  convoy_add_test(oclgrind_sees_a_race COMMAND opencl_runner_test --gtest_filter=*.RunsARace ${implementation})
  convoy_add_test(oclgrind_rsa_public COMMAND rsa_kernels_test --gtest_filter=RsaSmallest.*Public* ${implementation}
                  OCLGRIND_MAX_WGSIZE=32)
  convoy_add_test(oclgrind_rsa_private COMMAND rsa_kernels_test --gtest_filter=RsaSmallest.*Private* ${implementation}
                  OCLGRIND_MAX_WGSIZE=8)
  set(report "Entity:|Kernel:|Oclgrind - |OCLGRIND FATAL")
  set_tests_properties(oclgrind_sees_a_race.opencl PROPERTIES PASS_REGULAR_EXPRESSION "data race at local memory")
  set_tests_properties(oclgrind_rsa_public.opencl oclgrind_rsa_private.opencl PROPERTIES FAIL_REGULAR_EXPRESSION ${report})
endif()
