convoy_kernel_module(estate OPENCL kernels.cl CUDA kernels.cl)

# The warning is about passing vectors between code built with and without AVX. There, all such calls are inlined.
set_source_files_properties(cpu/estate/wide_portable.cpp PROPERTIES COMPILE_OPTIONS -Wno-psabi)
