__device__ void order(unsigned& low, unsigned& high) {
    unsigned lesser = min(low, high);
    high = max(low, high), low = lesser;
}

__device__ void sort_three(unsigned& a, unsigned& b, unsigned& c) { order(a, b), order(b, c), order(a, b); }

extern "C" __global__ void __launch_bounds__(256)
median(const unsigned* __restrict__ image, size_t, unsigned* __restrict__ result, size_t width, size_t height) {
    size_t x = (size_t)blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    size_t columns[3] = {x ? x - 1 : 0, x, min(x + 1, width - 1)}, rows[3] = {y ? y - 1 : 0, y, min(y + 1, height - 1)};
    unsigned window[3][3];
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) window[j][i] = image[rows[j] * width + columns[i]];
    for (int j = 0; j < 3; j++) sort_three(window[j][0], window[j][1], window[j][2]);
    for (int i = 0; i < 3; i++) sort_three(window[0][i], window[1][i], window[2][i]);
    sort_three(window[0][2], window[1][1], window[2][0]);
    result[y * width + x] = window[1][1];
}
