#pragma once

#include "core/models/network/tensorflow_ops.h"

// TensorFlow's ops that are not just one of ours. tensorflow_table.cc has their names and parameters.
namespace tensord::core::tf {

Expr SquaredDifference(const TensorFlowCall& call);
Expr Erfc(const TensorFlowCall& call);
Expr IdentityN(const TensorFlowCall& call);
Expr AddN(const TensorFlowCall& call);
Expr SelectRows(const TensorFlowCall& call);
Expr L2Normalize(const TensorFlowCall& call);
Expr Norm(const TensorFlowCall& call);
Expr ArgMax(const TensorFlowCall& call);
Expr ArgMin(const TensorFlowCall& call);
Expr MatMul(const TensorFlowCall& call);
Expr Einsum(const TensorFlowCall& call);
Expr MatrixTranspose(const TensorFlowCall& call);
Expr BandPart(const TensorFlowCall& call);
Expr ShapeOf(const TensorFlowCall& call);
Expr SplitUp(const TensorFlowCall& call);
Expr PadWith(const TensorFlowCall& call);
Expr Subscripted(const TensorFlowCall& call);
Expr StridedSlice(const TensorFlowCall& call);
Expr Block(const TensorFlowCall& call);
Expr GatherAlong(const TensorFlowCall& call);
Expr GatherNd(const TensorFlowCall& call);
Expr OneHot(const TensorFlowCall& call);
Expr ResizeImages(const TensorFlowCall& call);
Expr ResizeAsVersion1(const TensorFlowCall& call);
Expr Grayscale(const TensorFlowCall& call);
Expr DepthToSpace(const TensorFlowCall& call);
Expr SpaceToDepth(const TensorFlowCall& call);

}  // namespace tensord::core::tf
