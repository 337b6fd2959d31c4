#pragma once

#include <cstdint>
#include <functional>
#include <span>

// What tensord is measured against: the same work, written by hand on the same libraries.
namespace tensord::bench {

// sum(tanh(a*b+c)*sigmoid(a)+b*0.5) as one Eigen expression.
float HandFusedChain(std::span<const float> a, std::span<const float> b, std::span<const float> c);

// Packs `b` and makes a oneDNN primitive, and gives the call that is then left to do for c = a @ b, on one thread.
std::function<void()> PrepareOneDnnMatMul(int64_t size, bool is_int8, const void* a, const void* b, void* c);

}  // namespace tensord::bench
