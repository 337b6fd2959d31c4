#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

// Bools need not be widened, and a mask that is made of others stays plain to see.
template <ScalarOp kOfIntegers, ScalarOp kOfBools>
Value Bitwise(const Operand& x, const Operand& y) {
  return Apply(CommonType({x, y}) == DType::kBool ? kOfBools : kOfIntegers, {x, y});
}

Value Invert(Value x) { return Apply(kBitwiseXor, {x, x.graph().Constant(-1, x.dtype())}); }

}  // namespace

void DefineBitwiseOps(OpTable& table) {
  table.Family("Bits");
  table.Define("bitwise_and(x, y)", "The bits set in both integers.", Bitwise<kBitwiseAnd, kLogicalAnd>);
  table.Define("bitwise_or(x, y)", "The bits set in either integer.", Bitwise<kBitwiseOr, kLogicalOr>);
  table.Define("bitwise_xor(x, y)", "The bits set in just one integer.", Bitwise<kBitwiseXor, kLogicalXor>);
  table.Define("bitwise_invert(x)", "Flips every bit.", Invert);
  table.Alias("bitwise_not(x)", "bitwise_invert");
  table.Define("left_shift(x, y)", "Moves the bits of x up by y places.", Binary<kLeftShift>);
  table.Define("right_shift(x, y)", "Moves the bits of x down by y places, keeping its sign.", Binary<kRightShift>);
  table.Alias("bitwise_left_shift(x, y)", "left_shift");
  table.Alias("bitwise_right_shift(x, y)", "right_shift");
}

}  // namespace tensord::core
