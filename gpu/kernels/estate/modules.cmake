convoy_kernel_module(estate OPENCL kernels.cl CUDA kernels.cl)

# The warning is about passing vectors between code built with and without AVX. No such call is made there.
set_source_files_properties(core/estate/cpu/wide_portable.cpp PROPERTIES COMPILE_OPTIONS -Wno-psabi)
