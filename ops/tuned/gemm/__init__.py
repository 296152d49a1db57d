"""General matrix multiplication (GEMM), shared by the matmul and convolution kernels."""
