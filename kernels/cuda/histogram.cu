extern "C" __global__ void __launch_bounds__(128)
histogram(const unsigned* __restrict__ matrix, size_t n, unsigned* __restrict__ results, size_t width) {
    size_t column = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (column >= width) return;
    unsigned least = ~0u, most = 0, counts[14] = {};
    for (size_t i = column; i < n; i += width) {
        unsigned value = matrix[i];
        least = min(least, value), most = max(most, value);
        counts[__umulhi(value, 14)]++;
    }
    unsigned* result = results + 16 * column;
    result[0] = least, result[1] = most;
    for (int bin = 0; bin < 14; bin++) result[2 + bin] = counts[bin];
}
