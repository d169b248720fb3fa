template <class Combine> __device__ float reduce_block(float value, float neutral, Combine combine) {
    __shared__ float of_warps[32], of_block;
    auto reduce_warp = [&] {
        for (int distance = 16; distance > 0; distance /= 2) value = combine(value, __shfl_down_sync(~0u, value, distance));
    };
    reduce_warp();
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x < 32) {
        value = threadIdx.x < blockDim.x / 32 ? of_warps[threadIdx.x] : neutral;
        reduce_warp();
        if (threadIdx.x == 0) of_block = value;
    }
    __syncthreads();
    return of_block;
}

extern "C" __global__ void __launch_bounds__(256)
softmax(const float* __restrict__ all_scores, size_t, float* __restrict__ probabilities, size_t width, size_t height) {
    for (size_t row = blockIdx.x; row < height; row += gridDim.x) {
        const float* scores = all_scores + row * width;
        float greatest = -INFINITY, total = 0;
        for (size_t x = threadIdx.x; x < width; x += blockDim.x) greatest = fmaxf(greatest, scores[x]);
        greatest = reduce_block(greatest, -INFINITY, [](float a, float b) { return fmaxf(a, b); });
        for (size_t x = threadIdx.x; x < width; x += blockDim.x) total += expf(scores[x] - greatest);
        float scale = 1 / reduce_block(total, 0, [](float a, float b) { return a + b; });
        for (size_t x = threadIdx.x; x < width; x += blockDim.x)
            probabilities[row * width + x] = expf(scores[x] - greatest) * scale;
    }
}
