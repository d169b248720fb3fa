struct Weights {
    float of[3][3];
};

extern "C" __global__ void __launch_bounds__(256)
stencil(const float* __restrict__ grid, size_t, Weights weights, float* __restrict__ next, size_t width, size_t height) {
    size_t x = (size_t)blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    size_t columns[3] = {x ? x - 1 : 0, x, min(x + 1, width - 1)}, rows[3] = {y ? y - 1 : 0, y, min(y + 1, height - 1)};
    float sum = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) sum += weights.of[j][i] * grid[rows[j] * width + columns[i]];
    next[y * width + x] = sum;
}
