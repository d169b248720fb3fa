extern "C" __global__ void __launch_bounds__(256)
transpose(const float* __restrict__ input, size_t, float* __restrict__ output, size_t width, size_t height) {
    __shared__ float staged[32][33];
    unsigned x = threadIdx.x;
    size_t left = (size_t)blockIdx.x * 32, top = (size_t)blockIdx.y * 32;
    for (unsigned step = 0; step < 4; step++) {
        unsigned y = threadIdx.y + step * 8;
        if (left + y < width && top + x < height) staged[y][x] = input[(left + y) * height + top + x];
    }
    __syncthreads();
    for (unsigned step = 0; step < 4; step++) {
        unsigned y = threadIdx.y + step * 8;
        if (left + x < width && top + y < height) output[(top + y) * width + left + x] = staged[x][y];
    }
}
