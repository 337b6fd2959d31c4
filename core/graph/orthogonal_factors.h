#pragma once

#include "core/graph/graph.h"

// Factorisations with orthonormal columns, on the last two axes of float64 tensors. With `complete` such a factor is
// square. Any basis would do for the columns that this adds, so their gradient is that of the one that turns least.
namespace tensord::core {

struct QrFactors {
  Value q;
  Value r;
};
QrFactors Qr(Value a, bool complete);

// a = u @ diag(s) @ transpose(v), where s descends.
struct SvdFactors {
  Value u;
  Value s;
  Value v;
};
SvdFactors Svd(Value a, bool complete);
Value SingularValues(Value a);

// Singular values up to `cutoff` times the largest count as zero. It broadcasts with them.
Value PseudoInverse(Value a, Value cutoff);

struct Eigenpairs {
  Value values;
  Value vectors;  // As columns.
};
// Of the symmetric part of square `a`. The values ascend. Throws Error(kInvalidArgument) above kLargestEigenproblem.
Eigenpairs SymmetricEigenpairs(Value a);
// Of square `a`, whose values must be real. Throws Error(kInvalidArgument) above kLargestGeneralEigenproblem.
Eigenpairs RealEigenpairs(Value a);

}  // namespace tensord::core
