#include "core/kernels/bidiagonal.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "core/base/error.h"

namespace tensord::core {
namespace {

class GolubKahan {
 public:
  GolubKahan(Bidiagonal& matrix, FunctionRef<void(BidiagonalSide, const Rotation&)> on_rotation)
      : d_(matrix.diagonal), e_(matrix.above), on_rotation_(on_rotation) {
    for (const double x : d_) noise_ = std::max(noise_, std::abs(x));
    for (const double x : e_) noise_ = std::max(noise_, std::abs(x));
    noise_ *= std::numeric_limits<double>::epsilon();
  }

  // Works on the last block that has no zero above its diagonal, whose last value settles within a few sweeps.
  void Run() {
    constexpr int64_t kMostSweepsPerValue = 64;
    int64_t sweeps = 0;
    for (int64_t last = std::ssize(e_); last > 0;) {
      int64_t first = last;
      while (first > 0 && !IsNoise(e_[first - 1]) && (first == last || !IsNoise(d_[first]))) --first;
      if (first == last) {
        --last;
      } else if (++sweeps > kMostSweepsPerValue * std::ssize(d_)) {
        throw InvalidArgument("the singular values did not converge; try the transpose of the matrix");
      } else if (IsNoise(d_[first])) {
        ClearRow(first, last);
      } else {
        Sweep(first, last);
      }
    }
  }

 private:
  bool IsNoise(double x) const { return std::abs(x) <= noise_; }

  // The rotation that adds `gone` into `kept`.
  Rotation Annihilate(BidiagonalSide side, int64_t p, int64_t q, double& kept, double gone) const {
    constexpr double kSafeToSquare = 1e-140;
    const double plain = std::sqrt(kept * kept + gone * gone);
    const double length = plain > kSafeToSquare ? plain : std::hypot(kept, gone);
    const Rotation rotation = length == 0 ? Rotation{p, q, 1, 0} : Rotation{p, q, kept / length, gone / length};
    kept = length;
    on_rotation_(side, rotation);
    return rotation;
  }

  // A row with a zero on the diagonal would stall the sweeps. Its other element is chased out to the right.
  void ClearRow(int64_t row, int64_t last) {
    d_[row] = 0;
    double stray = std::exchange(e_[row], 0);
    for (int64_t j = row + 1; j <= last; ++j) {
      const Rotation rotation = Annihilate(BidiagonalSide::kLeft, j, row, d_[j], stray);
      if (j == last) break;
      stray = -rotation.sine * e_[j];
      e_[j] *= rotation.cosine;
    }
  }

  // Wilkinson's: the eigenvalue of the last 2 by 2 block of the Gram matrix that is nearer to its last element.
  double Shift(int64_t first, int64_t last) const {
    const double before = last - 1 > first ? e_[last - 2] : 0;
    const double top = d_[last - 1] * d_[last - 1] + before * before;
    const double side = d_[last - 1] * e_[last - 1];
    const double bottom = d_[last] * d_[last] + e_[last - 1] * e_[last - 1];
    const double half = (top - bottom) / 2;
    return bottom - side * side / (half + std::copysign(std::hypot(half, side), half));
  }

  // One shifted QR step on the Gram matrix, without forming it: each rotation removes the bulge that the last one made.
  void Sweep(int64_t first, int64_t last) {
    double shifted = d_[first] * d_[first] - Shift(first, last);
    double bulge = d_[first] * e_[first];
    for (int64_t k = first; k < last; ++k) {
      const Rotation right = Annihilate(BidiagonalSide::kRight, k, k + 1, k == first ? shifted : e_[k - 1], bulge);
      Turn(right, d_[k], e_[k]);
      bulge = 0;
      Turn(right, bulge, d_[k + 1]);
      const Rotation left = Annihilate(BidiagonalSide::kLeft, k, k + 1, d_[k], bulge);
      Turn(left, e_[k], d_[k + 1]);
      bulge = 0;
      if (k + 1 < last) Turn(left, bulge, e_[k + 1]);
    }
  }

  static void Turn(const Rotation& rotation, double& p, double& q) {
    const double old_p = std::exchange(p, rotation.cosine * p + rotation.sine * q);
    q = rotation.cosine * q - rotation.sine * old_p;
  }

  std::vector<double>& d_;
  std::vector<double>& e_;
  FunctionRef<void(BidiagonalSide, const Rotation&)> on_rotation_;
  double noise_ = 0;
};

}  // namespace

std::vector<SingularValue> Diagonalize(Bidiagonal matrix,
                                       FunctionRef<void(BidiagonalSide, const Rotation&)> on_rotation) {
  GolubKahan(matrix, on_rotation).Run();
  std::vector<SingularValue> values;
  values.reserve(matrix.diagonal.size());
  for (const double x : matrix.diagonal) values.push_back({std::abs(x), std::ssize(values), x < 0});
  std::ranges::stable_sort(values, std::greater(), &SingularValue::value);
  return values;
}

}  // namespace tensord::core
