#pragma once

#include <algorithm>
#include <cstring>

#include "core/kernels/cpu/packet.h"

namespace tensord::core::cpu {

// Copies `rows` runs of `length` elements to as many columns. Any bits pass unchanged, so it serves integers too.
template <class T>
void Transpose(const T* from, int64_t from_stride, int64_t rows, int64_t length, T* to, int64_t to_stride) {
  constexpr int kSide = kLanes<T>;
  for (int64_t row = 0; row < rows; row += kSide) {
    int64_t done = 0;
    for (; row + kSide <= rows && done + kSide <= length; done += kSide) {
      ei::PacketBlock<Packet<T>, kSide> square;
      Unrolled<kSide>([&](int i) { square.packet[i] = Load(from + (row + i) * from_stride + done); });
      ei::ptranspose(square);
      Unrolled<kSide>([&](int i) { ei::pstoreu(to + (done + i) * to_stride + row, square.packet[i]); });
    }
    for (int64_t i = row; i < std::min(row + kSide, rows); ++i) {
      for (int64_t j = done; j < length; ++j) {
        std::memcpy(to + j * to_stride + i, from + i * from_stride + j, sizeof(T));
      }
    }
  }
}

}  // namespace tensord::core::cpu
