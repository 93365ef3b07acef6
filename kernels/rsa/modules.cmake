# A module is named for the limbs that each thread holds of a number.
foreach(limbs 4 6 8)
  convoy_kernel_module(rsa_${limbs} CUDA entries.cl DEFINES RSA_OWN_LIMBS=${limbs})
endforeach()
foreach(limbs 32 64 96 128 192 256)
  convoy_kernel_module(rsa_${limbs} OPENCL entries.cl DEFINES RSA_OWN_LIMBS=${limbs})
endforeach()
