__device__ float sum_of_warp(float value) {
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
    return value;
}

extern "C" __global__ void __launch_bounds__(256) reduce(const float4* __restrict__ values, size_t n, float* total) {
    __shared__ float of_warps[32];
    float4 sums = {0, 0, 0, 0};
    size_t step = (size_t)gridDim.x * blockDim.x;
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += step) {
        float4 value = values[i];
        sums = {sums.x + value.x, sums.y + value.y, sums.z + value.z, sums.w + value.w};
    }
    float sum = sum_of_warp((sums.x + sums.y) + (sums.z + sums.w));
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) {
        sum = sum_of_warp(threadIdx.x < blockDim.x / 32 ? of_warps[threadIdx.x] : 0);
        if (threadIdx.x == 0) atomicAdd(total, sum);
    }
}
