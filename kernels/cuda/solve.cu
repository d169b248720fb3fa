struct Row {
    float of[5];
};

extern "C" __global__ void __launch_bounds__(128)
solve(const Row* __restrict__ systems, size_t, float* __restrict__ solutions, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Row rows[4];
    for (int row = 0; row < 4; row++) rows[row] = systems[4 * i + row];
    for (int column = 0; column < 4; column++) {
        int pivot = column;
        for (int row = column + 1; row < 4; row++)
            if (fabsf(rows[row].of[column]) > fabsf(rows[pivot].of[column])) pivot = row;
        Row top = rows[pivot];
        rows[pivot] = rows[column], rows[column] = top;
        for (int row = column + 1; row < 4; row++) {
            float factor = rows[row].of[column] / top.of[column];
            for (int k = 0; k < 5; k++) rows[row].of[k] -= factor * top.of[k];
        }
    }
    float unknowns[4];
    for (int row = 3; row >= 0; row--) {
        float known = 0;
        for (int column = row + 1; column < 4; column++) known += rows[row].of[column] * unknowns[column];
        unknowns[row] = (rows[row].of[4] - known) / rows[row].of[row];
    }
    for (int k = 0; k < 4; k++) solutions[4 * i + k] = unknowns[k];
}
