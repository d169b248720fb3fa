extern "C" __global__ void __launch_bounds__(128)
nbody(const float4* __restrict__ particles, size_t, const float4* __restrict__ bodies, size_t body_count,
      float3* __restrict__ accelerations, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 particle = particles[i];
    float3 total = {0, 0, 0};
    for (size_t other = 0; other < body_count; other++) {
        float4 body = bodies[other];
        float x = body.x - particle.x, y = body.y - particle.y, z = body.z - particle.z;
        float squared = x * x + y * y + z * z + 1e-4f;
        float scale = body.w / (squared * sqrtf(squared));
        total = {total.x + x * scale, total.y + y * scale, total.z + z * scale};
    }
    accelerations[i] = total;
}
