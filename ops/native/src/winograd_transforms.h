// Winograd's F(m, 3) along one axis. A tile of m outputs is y = A'((G g) * (B' d)) for three
// weights g and n inputs d; the weights' gradient is G'((A dy) * (B' d)). The product has n positions.
// `weight` leaves the factor of each row of G to `output`, which is called less often.
#pragma once

#include "tile.h"

namespace addback::ISA {

// A tile with only `count` outputs needs only the first `positions(count)` of them. W weights
// serve the N positions.
template <int M, int Stride>
struct Transforms;

// Evaluated at 0, 1, -1 and infinity.
template <>
struct Transforms<2, 1> {
  static constexpr int M = 2, N = 4, W = 4, stride = 1;
  static constexpr int weight_at(int position) { return position; }
  static constexpr int positions(int count) { return count < M ? N - 1 : N; }

  static INLINE void input(const Vec (&d)[4], Vec (&v)[4]) {
    v[0] = d[0] - d[2], v[1] = d[2] + d[1], v[2] = d[2] - d[1], v[3] = d[3] - d[1];
  }
  static INLINE void weight(const Vec (&g)[3], Vec (&u)[4]) {
    const Vec even = g[0] + g[2];
    u[0] = g[0], u[1] = even + g[1], u[2] = even - g[1], u[3] = g[2];
  }
  static INLINE void output(const Vec (&m)[4], Vec (&y)[2]) {
    y[0] = m[0] + (m[1] + m[2]) * 0.5f, y[1] = (m[1] - m[2]) * 0.5f + m[3];
  }
  static INLINE void output_gradient(const Vec (&y)[2], Vec (&m)[4]) {
    m[0] = y[0], m[1] = y[0] + y[1], m[2] = y[0] - y[1], m[3] = y[1];
  }
  static INLINE void weight_gradient(const Vec (&u)[4], Vec (&g)[3]) {
    const Vec even = (u[1] + u[2]) * 0.5f;
    g[0] = u[0] + even, g[1] = (u[1] - u[2]) * 0.5f, g[2] = even + u[3];
  }
};

// Evaluated at 0, a, -a, b, -b and infinity. Points on both sides of 1 round better than 1 and 2.
template <>
struct Transforms<4, 1> {
  static constexpr int M = 4, N = 6, W = 6, stride = 1;
  static constexpr int weight_at(int position) { return position; }
  static constexpr int positions(int count) { return count < M ? N - 1 : N; }
  static constexpr float a = 0.625f, b = 1.5f, a2 = a * a, b2 = b * b, a3 = a2 * a, b3 = b2 * b;
  static constexpr float at_0 = 1 / (a2 * b2), at_a = 1 / (2 * a2 * (a2 - b2)), at_b = 1 / (2 * b2 * (b2 - a2));

  static INLINE void input(const Vec (&d)[6], Vec (&v)[6]) {
    const Vec even_a = d[4] - b2 * d[2], odd_a = d[3] - b2 * d[1];
    const Vec even_b = d[4] - a2 * d[2], odd_b = d[3] - a2 * d[1];
    v[0] = a2 * b2 * d[0] + (d[4] - (a2 + b2) * d[2]);
    v[1] = even_a + a * odd_a, v[2] = even_a - a * odd_a;
    v[3] = even_b + b * odd_b, v[4] = even_b - b * odd_b;
    v[5] = a2 * b2 * d[1] + (d[5] - (a2 + b2) * d[3]);
  }
  static INLINE void weight(const Vec (&g)[3], Vec (&u)[6]) {
    const Vec even_a = g[0] + a2 * g[2], even_b = g[0] + b2 * g[2];
    u[0] = g[0];
    u[1] = even_a + a * g[1], u[2] = even_a + -a * g[1];
    u[3] = even_b + b * g[1], u[4] = even_b + -b * g[1];
    u[5] = g[2];
  }
  static INLINE void output(const Vec (&m)[6], Vec (&y)[4]) {
    const Vec even_a = m[1] + m[2], odd_a = m[1] - m[2], even_b = m[3] + m[4], odd_b = m[3] - m[4];
    y[0] = at_0 * m[0] + at_a * even_a + at_b * even_b;
    y[1] = a * at_a * odd_a + b * at_b * odd_b;
    y[2] = a2 * at_a * even_a + b2 * at_b * even_b;
    y[3] = a3 * at_a * odd_a + (b3 * at_b * odd_b + m[5]);
  }
  static INLINE void output_gradient(const Vec (&y)[4], Vec (&m)[6]) {
    const Vec even_a = y[0] + a2 * y[2], odd_a = y[1] + a2 * y[3];
    const Vec even_b = y[0] + b2 * y[2], odd_b = y[1] + b2 * y[3];
    m[0] = y[0];
    m[1] = even_a + a * odd_a, m[2] = even_a - a * odd_a;
    m[3] = even_b + b * odd_b, m[4] = even_b - b * odd_b;
    m[5] = y[3];
  }
  static INLINE void weight_gradient(const Vec (&u)[6], Vec (&g)[3]) {
    const Vec even_a = (u[1] + u[2]) * at_a, even_b = (u[3] + u[4]) * at_b;
    g[0] = u[0] * at_0 + even_a + even_b;
    g[1] = a * at_a * (u[1] - u[2]) + b * at_b * (u[3] - u[4]);
    g[2] = a2 * even_a + (b2 * even_b + u[5]);
  }
};

// Under stride 2 the outer weights meet only even inputs: that is F(4, 2), evaluated at 0, 1, -1, h
// and, last of all, infinity. The middle weight meets the odd inputs, which stay as they are.
template <>
struct Transforms<4, 2> {
  static constexpr int M = 4, N = 9, W = 6, stride = 2;
  static constexpr int weight_at(int position) { return position == 8 ? 5 : std::min(position, 4); }
  static constexpr int positions(int count) { return count < M ? 4 + count : N; }
  static constexpr float h = 0.5f, at_0 = 1 / h, at_1 = 1 / (2 - 2 * h), at_minus_1 = -1 / (2 + 2 * h), at_h = 1 / (h * h * h - h);

  static INLINE void input(const Vec (&d)[9], Vec (&v)[9]) {
    const Vec upper = d[6] - h * d[4], lower = d[4] - h * d[2], gap = d[6] - d[2];
    v[0] = gap - h * (d[4] - d[0]), v[1] = upper + lower, v[2] = upper - lower, v[3] = gap;
    v[4] = d[1], v[5] = d[3], v[6] = d[5], v[7] = d[7];
    v[8] = (d[8] - d[4]) - h * gap;
  }
  static INLINE void weight(const Vec (&g)[3], Vec (&u)[6]) {
    u[0] = g[0], u[1] = g[0] + g[2], u[2] = g[0] - g[2], u[3] = g[0] + h * g[2];
    u[4] = g[1], u[5] = g[2];
  }
  static INLINE void output(const Vec (&m)[9], Vec (&y)[4]) {
    const Vec even = at_1 * m[1] + at_minus_1 * m[2], odd = at_1 * m[1] - at_minus_1 * m[2];
    y[0] = (at_0 * m[0] + m[4]) + (even + at_h * m[3]);
    y[1] = m[5] + (odd + h * at_h * m[3]);
    y[2] = m[6] + (even + h * h * at_h * m[3]);
    y[3] = (m[7] + m[8]) + (odd + h * h * h * at_h * m[3]);
  }
  static INLINE void output_gradient(const Vec (&y)[4], Vec (&m)[9]) {
    const Vec even = y[0] + y[2], odd = y[1] + y[3];
    m[0] = y[0], m[1] = even + odd, m[2] = even - odd, m[3] = y[0] + h * (y[1] + h * (y[2] + h * y[3]));
    m[4] = y[0], m[5] = y[1], m[6] = y[2], m[7] = y[3];
    m[8] = y[3];
  }
  static INLINE void weight_gradient(const Vec (&u)[9], Vec (&g)[3]) {
    g[0] = u[0] * at_0 + u[1] * at_1 + u[2] * at_minus_1 + u[3] * at_h;
    g[1] = (u[4] + u[5]) + (u[6] + u[7]);
    g[2] = u[8] + u[1] * at_1 - u[2] * at_minus_1 + u[3] * (h * at_h);
  }
};

// Applies a transform along both axes: read(y, x) gives its inputs, write(y, x, value) takes its results.
template <int In, int Out, void (*Transform)(const Vec (&)[In], Vec (&)[Out]), class Read, class Write>
INLINE void transform_2d(Read read, Write write) {
  Vec between[Out][In], in[In], out[Out];
  UNROLL for (int x = 0; x < In; ++x) {
    UNROLL for (int y = 0; y < In; ++y) in[y] = read(y, x);
    Transform(in, out);
    UNROLL for (int y = 0; y < Out; ++y) between[y][x] = out[y];
  }
  UNROLL for (int y = 0; y < Out; ++y) {
    Transform(between[y], out);
    UNROLL for (int x = 0; x < Out; ++x) write(y, x, out[x]);
  }
}

}  // namespace addback::ISA
