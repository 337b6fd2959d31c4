#pragma once

#include <asm/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/kernels/cpu/narrow_rows.h"
#include "core/kernels/cpu/tiles.h"

// Narrow products on Intel's AMX. Its registers hold 16 lines each, which is just how both factors are packed.
namespace tensord::core::cpu {

inline constexpr int kUnitRows = 16;

// Linux lends the registers only to a process that asks.
inline bool MayUseMatrixUnit() {
  constexpr int kTileData = 18;
  static const bool may = __builtin_cpu_supports("amx-int8") && __builtin_cpu_supports("amx-bf16") &&
                          syscall(SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, kTileData) == 0;
  return may;
}

struct MatrixInt8 : NativeInt8 {
  static constexpr int kLines = kUnitRows;

  template <int kSums, int kLeft, int kRight>
  static void AddProduct() {
    asm volatile("tdpbsud %%tmm%c0, %%tmm%c1, %%tmm%c2" : : "n"(kRight), "n"(kLeft), "n"(kSums));
  }
};

struct MatrixBFloat16 : NativeBFloat16 {
  static constexpr int kLines = kUnitRows;

  template <int kSums, int kLeft, int kRight>
  static void AddProduct() {
    asm volatile("tdpbf16ps %%tmm%c0, %%tmm%c1, %%tmm%c2" : : "n"(kRight), "n"(kLeft), "n"(kSums));
  }
};

// Gives all eight registers their largest shape while it lives. Releasing them keeps a switch of threads cheap.
class MatrixRegisters {
 public:
  MatrixRegisters() {
    static constexpr Shapes kLargest{.row_bytes = {64, 64, 64, 64, 64, 64, 64, 64},
                                     .rows = {16, 16, 16, 16, 16, 16, 16, 16}};
    asm volatile("ldtilecfg %0" : : "m"(kLargest));
  }
  MatrixRegisters(const MatrixRegisters&) = delete;
  MatrixRegisters& operator=(const MatrixRegisters&) = delete;
  ~MatrixRegisters() { asm volatile("tilerelease"); }

  template <int kRegister>
  static void Zero() {
    asm volatile("tilezero %%tmm%c0" : : "n"(kRegister));
  }

  template <int kRegister>
  static void Load(const void* from, int64_t row_bytes) {
    asm volatile("tileloadd (%0,%1,1), %%tmm%c2" : : "r"(from), "r"(row_bytes), "n"(kRegister) : "memory");
  }

  template <int kRegister>
  static void Store(void* to) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,1)" : : "r"(to), "r"(kStripBytes), "n"(kRegister) : "memory");
  }

 private:
  struct alignas(kStripBytes) Shapes {
    std::array<uint8_t, 16> palette{1};
    std::array<uint16_t, 16> row_bytes;
    std::array<uint8_t, 16> rows;
  };
};

// Goes through a block in squares of two registers by two. Registers 0 to 3 have their sums, 4 and 5 the left factor,
// and 6 and 7 the right one. Rows past the last are multiplied too, whatever they hold, and then dropped.
template <Narrowing kNarrowing, class Arithmetic>
class MatrixMultiplier {
 public:
  static void Multiply(const NarrowBlock& block) { MatrixMultiplier(block).Run(); }

 private:
  using Registers = MatrixRegisters;
  static_assert(NarrowBlock::kMostRows % kUnitRows == 0);

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
  explicit MatrixMultiplier(const NarrowBlock& block)
      : block_(block), lines_(LinesFor<Arithmetic>(block.depth)), strip_bytes_((1 + lines_) * kStripBytes) {
    PackLeft<kNarrowing>(block, left_.data());
  }

  void Run() {
    const Registers registers;
    const int64_t squares = (block_.rows + 2 * kUnitRows - 1) / (2 * kUnitRows);
    for (int64_t column = 0; column < block_.columns; column += 2 * kStripColumns) {
      const std::byte* strips = block_.strips + column / kStripColumns * strip_bytes_;
      const bool is_last = column + 2 * kStripColumns >= block_.columns;
      later_ = StreamOver(is_last ? block_.next_strips : strips + 2 * strip_bytes_, 0, kStripBytes, squares);
      for (int64_t row = 0; row < block_.rows; row += 2 * kUnitRows) {
        const bool is_tall = row + kUnitRows < block_.rows;
        const bool is_wide = column + kStripColumns < block_.columns;
        SumSquare(&left_[row], strips, is_tall, is_wide);
        Finish<0>(row, column, strips);
        if (is_wide) Finish<1>(row, column + kStripColumns, strips + strip_bytes_);
        if (is_tall) Finish<2>(row + kUnitRows, column, strips);
        if (is_tall && is_wide) Finish<3>(row + kUnitRows, column + kStripColumns, strips + strip_bytes_);
      }
    }
  }

  void SumSquare(const LeftRow<Arithmetic>* a, const std::byte* strips, bool is_tall, bool is_wide) {
    Registers::Zero<0>();
    Registers::Zero<1>();
    Registers::Zero<2>();
    Registers::Zero<3>();
    for (int64_t line = 0; line < lines_; line += kUnitRows) {
      const std::byte* b = strips + (1 + line) * kStripBytes;
      const int64_t depth = line * kDepthPerLine<Arithmetic>;
      Registers::Load<4>(&a[0].elements[depth], sizeof(*a));
      Registers::Load<6>(b, kStripBytes);
      Arithmetic::template AddProduct<0, 4, 6>();
      if (is_wide) {
        Registers::Load<7>(b + strip_bytes_, kStripBytes);
        Arithmetic::template AddProduct<1, 4, 7>();
      }
      if (is_tall) {
        Registers::Load<5>(&a[kUnitRows].elements[depth], sizeof(*a));
        Arithmetic::template AddProduct<2, 5, 6>();
      }
      if (is_tall && is_wide) Arithmetic::template AddProduct<3, 5, 7>();
      for (int i = 0; i < 2 * kUnitRows; ++i, later_.address += later_.step) later_.Fetch();
    }
  }

  template <int kRegister>
  void Finish(int64_t row, int64_t column, const std::byte* strip) {
    std::array<typename Arithmetic::Sum, kUnitRows> sums;
    Registers::Store<kRegister>(sums.data());
    const auto lanes = static_cast<__mmask16>((1U << std::min(kStripColumns, block_.columns - column)) - 1);
    for (int64_t i = 0; i < std::min<int64_t>(kUnitRows, block_.rows - row); ++i) {
      const LeftRow<Arithmetic>& left = left_[row + i];
      std::byte* place = block_.c + ((row + i) * block_.c_row_stride + column) * sizeof(float);
      if constexpr (kSumsIntegers<Arithmetic>) sums[i] += left.first_sum;
      auto result = Unscaled<kNarrowing>(sums[i], left, strip);
      if (block_.accumulate) result += std::bit_cast<decltype(result)>(_mm512_maskz_loadu_epi32(lanes, place));
      _mm512_mask_storeu_epi32(place, lanes, std::bit_cast<__m512i>(result));
    }
  }

  std::array<LeftRow<Arithmetic>, NarrowBlock::kMostRows> left_;
  const NarrowBlock& block_;
  int64_t lines_;
  int64_t strip_bytes_;
  Stream later_;
};

}  // namespace tensord::core::cpu
