convoy_kernel_module(p256 OPENCL kernels.cl CUDA kernels.cu)
