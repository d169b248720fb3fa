extern "C" __global__ void __launch_bounds__(256)
saxpy(float a, const float* __restrict__ x, size_t, float* __restrict__ y, size_t n) {
    size_t step = (size_t)gridDim.x * blockDim.x;
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += step) y[i] += a * x[i];
}
