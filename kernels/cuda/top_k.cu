extern "C" __global__ void __launch_bounds__(128)
top_k(const unsigned* __restrict__ matrix, size_t n, unsigned* __restrict__ results, size_t width) {
    size_t column = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (column >= width) return;
    unsigned leaders[8] = {};
    for (size_t i = column; i < n; i += width) {
        unsigned value = matrix[i];
        if (value <= leaders[7]) continue;
        for (int k = 0; k < 8; k++) {
            unsigned lesser = min(value, leaders[k]);
            leaders[k] = max(value, leaders[k]), value = lesser;
        }
    }
    for (int k = 0; k < 8; k++) results[8 * column + k] = leaders[k];
}
