#pragma once

#include "core/graph/graph.h"

// Discrete Fourier transforms along the last axis of float32 or float64 tensors. Every length takes O(n log n), in
// steps that can be cancelled.
namespace tensord::core {

// Both parts have one shape.
struct ComplexPair {
  // The same change to both.
  ComplexPair Map(auto change) const { return {change(real), imaginary ? change(imaginary) : Value()}; }

  Value real;
  Value imaginary;  // Only that given to Fourier may be empty, which stands for zeros.
};

ComplexPair Fourier(const ComplexPair& x);
ComplexPair InverseFourier(const ComplexPair& spectrum);

// The first length / 2 + 1 bins, of `x` cut or padded to a positive `length`; and back.
ComplexPair RealFourier(Value x, Dim length);
Value InverseRealFourier(const ComplexPair& bins, Dim length);

// The last axis as `length` elements, of which `before` zeros come first. It is cut, or ends in more zeros.
Value FitLastAxis(Value x, Dim length, Dim before = 0);

}  // namespace tensord::core
