// cuda.ll is made from this file, with clang 22:
//   clang -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_80 -O0 -S -emit-llvm \
//     -fno-discard-value-names -fno-ident -Xclang -target-feature -Xclang +ptx70 cuda.cu -o cuda.ll

#include <__clang_cuda_builtin_vars.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))

extern "C" __device__ float __nv_expf(float);
extern "C" __device__ float __nv_sqrtf(float);

struct __attribute__((aligned(16))) Quad {
  int x, y, z, w;
};

template <class T, int N> struct Array {
  T elements[N];
  __device__ T &operator[](int index) { return elements[index]; }
};

__constant__ int weights[4] = {1, 2, 3, 4};
extern __shared__ int scratch[];

template <class F> static __device__ int across_warp(int value, F combine) {
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2)
    value = combine(value, __nvvm_shfl_sync_bfly_i32(~0u, value, distance, 31));
  return value;
}

extern "C" __global__ __attribute__((launch_bounds(64, 2))) void
features(const Quad *__restrict__ in, int *__restrict__ out, unsigned *totals) {
  __shared__ int tile[64];
  int t = threadIdx.x;
  Quad quad = in[t];
  Array<int, 4> parts = {{quad.x, quad.y, quad.z, quad.w}};
  int sum = 0;
  for (int i = 0; i < 4; i++)
    sum += parts[i] * weights[i];
  tile[t] = sum;
  scratch[t] = t;
  __syncthreads();

  out += 10 * t;
  out[0] = tile[63 - t] + scratch[t ^ 1];
  out[1] = across_warp(sum, [](int a, int b) { return a + b; });
  out[2] = __nvvm_vote_ballot_sync(~0u, t % 3 == 0);
  out[3] = __nvvm_bar0_popc(t < 40);
  out[4] = __nvvm_redux_sync_max(-t, ~0u);
  out[5] = __nvvm_shfl_sync_up_f32(~0u, t * 2.0f, 1, 0);

  int loaded = 5;
  typedef __attribute__((address_space(3))) int *InShared;
  asm volatile("{ .reg .b32 x; ld.shared.b32 x, [%1+%2]; add.s32 %0, %0, x; }"
               : "+r"(loaded)
               : "r"((unsigned)(unsigned long)(InShared)&tile[t / 2]), "n"(4)
               : "memory");
  out[6] = loaded;

  _Float16 half = t;
  __bf16 brain = t * 257.0f;
  out[7] = -half * half + (_Float16)0.5 < (_Float16)-100 ? (int)(half / (_Float16)4) : -1;
  out[8] = brain;
  out[9] = __nv_sqrtf(t * t) + __nv_expf(t % 2);

  __nvvm_atom_add_gen_i((int *)totals, t);
  __nvvm_atom_inc_gen_ui(totals + 1, 9);
  __nvvm_atom_sys_or_gen_i((int *)totals + 2, 1 << t % 8);
}
