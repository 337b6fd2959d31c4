#include <algorithm>
#include <cstdint>

#include "core/base/error.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

// A sparse tensor stays sparse.
AnyValue Convert(const Arg& x, std::optional<DType> dtype) {
  if (!dtype) return x.As<AnyValue>();
  if (!x.argument().is<Symbol>()) return x.AsTensorOf(*dtype);
  auto value = x.As<AnyValue>();
  StoredElements(value) = Cast(StoredElements(value), *dtype);
  return value;
}

AnyValue ConvertToTensor(const Arg& x, std::optional<DType> dtype, std::optional<bool> sparse,
                         std::optional<bool> ragged) {
  if (ragged == true) throw InvalidArgument("there are no ragged tensors; pad the rows to one length");
  const AnyValue value = Convert(x, dtype);
  return sparse == false ? AnyValue(ToDense(value)) : value;
}

Value SaturateCast(Value x, DType dtype) {
  if (IsFloat(dtype)) {
    const Value real = IsFloat(x.dtype()) ? x : Cast(x, DType::kFloat64);
    const double largest = std::min(TraitsOf(real.dtype()).largest, TraitsOf(dtype).largest);
    return Cast(Maximum(Minimum(Widen(real), largest), -largest), dtype);
  }
  if (dtype == DType::kBool) return x > 0;
  if (!IsInteger(x.dtype())) return Cast(x, dtype);
  const uint64_t highest = UINT64_MAX >> (64 - 8 * SizeOf(dtype) + (IsUnsigned(dtype) ? 0 : 1));
  const int64_t lowest = IsUnsigned(dtype) ? 0 : -static_cast<int64_t>(highest) - 1;
  if (Scalar(highest).FitsIn(x.dtype())) x = Minimum(x, highest);
  return Cast(Scalar(lowest).FitsIn(x.dtype()) ? Maximum(x, lowest) : x, dtype);
}

}  // namespace

void DefineConversionOps(OpTable& table) {
  table.Family("Conversion");
  table.Define("array(x, dtype=None)", "A tensor from a number, a nested list or another tensor.", Convert).meaning =
      Meaning::kLiteral;
  table.Define("copy(x)", "Another tensor with the same value.", [](AnyValue x) { return x; });
  table.Define("cast(x, dtype)",
               "Converts to a dtype, or to floatx for None. Floats truncate to integers and saturate; integers wrap.",
               [](const Arg& x, std::optional<DType> dtype) { return Convert(x, OrFloatx(x.graph(), dtype)); });
  table.Define("cast_to_floatx(x)", "Converts to the session's floatx.",
               [](const Arg& x) { return Convert(x, x.graph().settings().floatx); });
  table.Define("to_dense(x)", "The dense form of a sparse tensor; a dense one stays as it is.",
               [](Value x) { return x; });
  table.Define("convert_to_tensor(x, dtype=None, sparse=None, ragged=None)",
               "`array`, but sparse=False makes a sparse tensor dense.", ConvertToTensor);
  table.Define("saturate_cast(x, dtype)",
               "`cast`, but what is beyond the dtype's finite range becomes its nearest end.", SaturateCast);
}

}  // namespace tensord::core
