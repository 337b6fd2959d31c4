#include "client/tensorctl/commands/deviation.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <string>
#include <vector>

namespace tensord::ctl {
namespace {

using Numbers = std::span<const double>;

bool HoldsFloats(const Array& array) {
  using enum DType;
  const DType dtype = array.dtype();
  return dtype == kFloat16 || dtype == kBFloat16 || dtype == kFloat32 || dtype == kFloat64;
}

template <class T>
double ShareOfEqual(const std::vector<T>& a, const std::vector<T>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(), std::equal_to()) /
         static_cast<double>(a.size());
}

std::vector<std::ptrdiff_t> TopClasses(Numbers scores, std::size_t classes) {
  std::vector<std::ptrdiff_t> places;
  for (; !scores.empty(); scores = scores.subspan(classes)) {
    const Numbers row = scores.first(classes);
    places.push_back(std::ranges::max_element(row) - row.begin());
  }
  return places;
}

Deviation ErrorAndCosine(Numbers result, Numbers reference) {
  double largest_difference = 0;
  double largest = 0;
  double product = 0;
  double result_square = 0;
  double reference_square = 0;
  for (std::size_t i = 0; i < result.size(); ++i) {
    const double got = result[i];
    const double wanted = reference[i];
    if (!std::isfinite(got) || !std::isfinite(wanted)) {
      if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
      return {.error = std::numeric_limits<double>::infinity()};
    }
    largest_difference = std::max(largest_difference, std::abs(got - wanted));
    largest = std::max(largest, std::abs(wanted));
    product += got * wanted;
    result_square += got * got;
    reference_square += wanted * wanted;
  }
  Deviation deviation{.error = largest_difference == 0 ? 0 : largest_difference / largest};
  const double lengths = std::sqrt(result_square * reference_square);
  if (lengths > 0) deviation.cosine = product / lengths;
  return deviation;
}

}  // namespace

Deviation DeviationOf(const Array& result, const Array& reference) {
  const Shape& shape = reference.shape();
  if (result.shape() != shape || std::ranges::count(shape, 0) > 0) return {};
  if (reference.dtype() == DType::kString) {
    return {.agreement = ShareOfEqual(result.ToVector<std::string>(), reference.ToVector<std::string>())};
  }
  const std::vector<double> got = result.ToVector<double>();
  const std::vector<double> wanted = reference.ToVector<double>();
  if (!HoldsFloats(reference)) return {.agreement = ShareOfEqual(got, wanted)};

  Deviation deviation = ErrorAndCosine(got, wanted);
  if (shape.size() > 1 && shape.back() > 1) {
    deviation.agreement = ShareOfEqual(TopClasses(got, shape.back()), TopClasses(wanted, shape.back()));
  }
  return deviation;
}

}  // namespace tensord::ctl
