extern "C" __global__ void __launch_bounds__(256)
matmul(const float* __restrict__ a, size_t, const float* __restrict__ b, size_t, size_t depth,
       float* __restrict__ product, size_t width, size_t) {
    __shared__ float of_a[64][16], of_b[16][64];
    unsigned x = threadIdx.x, y = threadIdx.y;
    size_t left = (size_t)blockIdx.x * 64, top = (size_t)blockIdx.y * 64;
    float sums[4][4] = {};
    for (size_t start = 0; start < depth; start += 16) {
        for (int step = 0; step < 4; step++) {
            of_a[y + step * 16][x] = a[(top + y + step * 16) * depth + start + x];
            of_b[y][x + step * 16] = b[(start + y) * width + left + x + step * 16];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++)
            for (int j = 0; j < 4; j++)
                for (int i = 0; i < 4; i++) sums[j][i] += of_a[y + j * 16][k] * of_b[k][x + i * 16];
        __syncthreads();
    }
    for (int j = 0; j < 4; j++)
        for (int i = 0; i < 4; i++) product[(top + y + j * 16) * width + left + x + i * 16] = sums[j][i];
}
