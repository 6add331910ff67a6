// Built once for each data type, with IS_DOUBLE, IS_COMPLEX, GROUP and MAX_MODES defined.
// Matrices are column-major with m rows. A work-group takes one column, or one pair of columns,
// and no barrier is under a condition.

#if IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 real2;
typedef double4 real4;
#define EPSILON DBL_EPSILON
#else
typedef float real;
typedef float2 real2;
typedef float4 real4;
#define EPSILON FLT_EPSILON
#endif

#if IS_COMPLEX
typedef real2 scalar;
real2 parts_of(scalar a) { return a; }
scalar from_parts(real2 a) { return a; }
scalar conjugate(scalar a) { return (scalar)(a.x, -a.y); }
scalar times(scalar a, scalar b) { return (scalar)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
real squared(scalar a) { return a.x * a.x + a.y * a.y; }
#else
typedef real scalar;
real2 parts_of(scalar a) { return (real2)(a, 0); }
scalar from_parts(real2 a) { return a.x; }
scalar conjugate(scalar a) { return a; }
scalar times(scalar a, scalar b) { return a * b; }
real squared(scalar a) { return a * a; }
#endif

scalar from_real(real a) { return from_parts((real2)(a, 0)); }

#define FOR_ROWS(i, first, end) for (ulong i = (first) + get_local_id(0); i < (end); i += GROUP)

// Every work-item adds in the same order, so all get the same bits and take the same branches.
real4 group_sum(real4 value, local real4* shared) {
  shared[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  real4 total = 0;
  for (int i = 0; i < GROUP; ++i) total += shared[i];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return total;
}

// The largest real or imaginary part, or infinity if there is a NaN.
real largest_part(global const scalar* x, ulong count, local real4* shared) {
  real largest = 0;
  FOR_ROWS(i, 0, count) {
    const real2 parts = fabs(parts_of(x[i]));
    largest = isnan(parts.x + parts.y) ? INFINITY : fmax(largest, fmax(parts.x, parts.y));
  }
  shared[get_local_id(0)].x = largest;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < GROUP; ++i) largest = fmax(largest, shared[i].x);
  barrier(CLK_LOCAL_MEM_FENCE);
  return largest;
}

// The twin of Gather in gather.hpp.
typedef struct {
  ulong elements, axes, upper_rows, scale_stride, scale_extent;
  ulong extents[MAX_MODES];
  ulong strides[MAX_MODES];
} Gather;

kernel void gather(Gather how, global const scalar* source, global const real* scale,
                   global scalar* target) {
  for (ulong index = get_global_id(0); index < how.elements; index += get_global_size(0)) {
    ulong from = 0;
    ulong rest = index;
    for (ulong axis = 0; axis < how.axes; ++axis) {
      from += rest % how.extents[axis] * how.strides[axis];
      rest /= how.extents[axis];
    }
    scalar value = source[from];
    if (how.scale_stride != 0) value *= scale[from / how.scale_stride % how.scale_extent];
    if (how.upper_rows != 0 && from % how.upper_rows > from / how.upper_rows) value = 0;
    target[index] = value;
  }
}

// Householder QR, stored as LAPACK stores it: H = I - tau v v^H, where v[0] is 1 and the rest of v
// lies below the diagonal. R's diagonal is real.

kernel void make_reflector(ulong m, ulong j, global scalar* a, global scalar* tau) {
  local real4 shared[GROUP];
  global scalar* x = a + j * m + j;
  // Working in units of the largest part keeps the squares from overflowing or vanishing.
  const real largest = largest_part(x, m - j, shared);
  const real unit = largest == 0 ? 1 : largest;
  const scalar head = x[0] / unit;
  real4 squares = 0;
  FOR_ROWS(i, 0, m - j) squares.x += squared(x[i] / unit);
  const real beta = -copysign(sqrt(group_sum(squares, shared).x), parts_of(head).x);

  const scalar pivot = head - from_real(beta);
  const scalar inverse = largest == 0 ? from_real(0) : conjugate(pivot) / squared(pivot);
  FOR_ROWS(i, 1, m - j) x[i] = times(x[i] / unit, inverse);
  if (get_local_id(0) == 0) {
    x[0] = from_real(beta * unit);
    tau[j] = largest == 0 ? from_real(0) : -pivot / beta;
  }
}

// Multiplies each later column by H, or by its adjoint.
kernel void apply_reflector(ulong m, ulong j, int is_adjoint, global scalar* a,
                            global const scalar* tau) {
  local real4 shared[GROUP];
  global const scalar* v = a + j * m + j;
  global scalar* x = a + (j + 1 + get_group_id(0)) * m + j;
  real4 overlap = 0;
  FOR_ROWS(i, 0, m - j) overlap.xy += parts_of(i == 0 ? x[0] : times(conjugate(v[i]), x[i]));
  overlap = group_sum(overlap, shared);
  const scalar factor = times(is_adjoint ? conjugate(tau[j]) : tau[j], from_parts(overlap.xy));
  FOR_ROWS(i, 0, m - j) x[i] -= i == 0 ? factor : times(factor, v[i]);
}

// Replaces reflector j by column j of its own H.
kernel void expand_reflector(ulong m, ulong j, global scalar* a, global const scalar* tau) {
  global scalar* x = a + j * m;
  FOR_ROWS(i, 0, m) {
    x[i] = i < j ? from_real(0) : i == j ? from_real(1) - tau[j] : -times(tau[j], x[i]);
  }
}

// One-sided Jacobi SVD: rotate pairs of A's columns until all are orthogonal, and V's alike.

kernel void measure_columns(ulong m, int wants_norm, global const scalar* a, global real* sizes) {
  local real4 shared[GROUP];
  global const scalar* x = a + get_group_id(0) * m;
  const real largest = largest_part(x, m, shared);
  real4 squares = 0;
  FOR_ROWS(i, 0, m) squares.x += squared(x[i]);
  const real norm = sqrt(group_sum(squares, shared).x);
  if (get_local_id(0) == 0) sizes[get_group_id(0)] = wants_norm ? norm : largest;
}

// Scales A by a power of two, which is exact, and makes V the identity.
kernel void start_jacobi(ulong m, ulong n, int exponent, global scalar* a, global scalar* v) {
  const ulong j = get_group_id(0);
  FOR_ROWS(i, 0, m) a[j * m + i] = ldexp(a[j * m + i], exponent);
  FOR_ROWS(i, 0, n) v[j * n + i] = from_real(i == j ? 1 : 0);
}

void rotate_pair(global scalar* x, global scalar* y, ulong count, real cosine, scalar sine) {
  FOR_ROWS(i, 0, count) {
    const scalar old_x = x[i];
    x[i] = cosine * old_x - times(conjugate(sine), y[i]);
    y[i] = times(sine, old_x) + cosine * y[i];
  }
}

// One round of a round-robin tournament, whose pairs are disjoint. With an odd n, one column rests.
kernel void jacobi_round(ulong m, ulong n, ulong turn, global scalar* a, global scalar* v,
                         global int* has_rotated) {
  local real4 shared[GROUP];
  const ulong circle = (n - 1) | 1;
  const ulong seat = get_group_id(0);
  const ulong p = (turn + seat) % circle;
  const ulong partner = seat == 0 ? circle : (turn + circle - seat) % circle;
  const ulong q = partner < n ? partner : p;
  global scalar* x = a + p * m;
  global scalar* y = a + q * m;

  real4 sums = 0;
  FOR_ROWS(i, 0, m) {
    sums += (real4)(parts_of(times(conjugate(x[i]), y[i])), squared(x[i]), squared(y[i]));
  }
  sums = group_sum(sums, shared);
  const real overlap = hypot(sums.x, sums.y);
  // The largest element is near 1. A column this far below it is rounding noise, which in a
  // rank-deficient matrix would shrink for ever and never become orthogonal.
  const int is_noise = fmin(sums.z, sums.w) < EPSILON * EPSILON / 16;
  const real tolerance = EPSILON * (2 + sqrt((real)m)) * sqrt(sums.z) * sqrt(sums.w);
  if (p != q && !is_noise && overlap > tolerance) {
    const real zeta = (sums.w - sums.z) / (2 * overlap);
    const real tangent = copysign((real)1, zeta) / (fabs(zeta) + hypot((real)1, zeta));
    const real cosine = 1 / hypot((real)1, tangent);
    const scalar sine = from_parts(sums.xy / overlap) * (cosine * tangent);
    rotate_pair(x, y, m, cosine, sine);
    rotate_pair(v + p * n, v + q * n, n, cosine, sine);
    if (get_local_id(0) == 0) atomic_xchg(has_rotated, 1);
  }
}

kernel void sort_columns(ulong m, global const uint* order, global const scalar* source,
                         global scalar* target) {
  const ulong j = get_group_id(0);
  FOR_ROWS(i, 0, m) target[j * m + i] = source[order[j] * m + i];
}

// Writes V's adjoint, with the signs that the QR of the orthogonal columns left on R's diagonal.
kernel void write_adjoint(ulong m, ulong n, global const scalar* r, global const scalar* v,
                          global scalar* adjoint) {
  const ulong j = get_group_id(0);
  const real flip = parts_of(r[j * m + j]).x < 0 ? -1 : 1;
  FOR_ROWS(i, 0, n) adjoint[i * n + j] = flip * conjugate(v[j * n + i]);
}
