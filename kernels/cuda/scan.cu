extern "C" __global__ void __launch_bounds__(256)
scan(const uint4* __restrict__ values, size_t, uint4* __restrict__ sums, size_t width, size_t height) {
    __shared__ unsigned of_warps[8];
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    for (size_t row = blockIdx.x; row < height; row += gridDim.x) {
        unsigned carry = 0;
        for (size_t start = 0; start < width; start += 256) {
            size_t x = start + threadIdx.x;
            uint4 four = x < width ? values[row * width + x] : uint4{0, 0, 0, 0};
            four.y += four.x;
            four.z += four.y;
            four.w += four.z;
            unsigned in_warp = four.w;
            for (unsigned distance = 1; distance < 32; distance *= 2) {
                unsigned below = __shfl_up_sync(~0u, in_warp, distance);
                if (lane >= distance) in_warp += below;
            }
            if (lane == 31) of_warps[warp] = in_warp;
            __syncthreads();
            unsigned before = in_warp - four.w;
            for (unsigned other = 0; other < 8; other++) {
                if (other == warp) before += carry;
                carry += of_warps[other];
            }
            __syncthreads();
            if (x < width) sums[row * width + x] = {four.x + before, four.y + before, four.z + before, four.w + before};
        }
    }
}
