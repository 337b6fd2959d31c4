#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <variant>

#include "core/base/function_ref.h"
#include "core/base/memory_budget.h"
#include "core/tensor/dtype.h"
#include "core/tensor/scalar.h"
#include "core/tensor/shape.h"

namespace tensord::core {

class Buffer;
struct Extent;

// A dense value in row-major order. Copies share the elements, which only their maker may write, before it shares them.
//
// The bytes of strings are packed as on the wire: for each, its length in four bytes and then its own. So they are
// stored and sent as any others are, but only `text` finds an element. StringPacker makes them.
class Tensor {
 public:
  // Holds no buffer; it can only be assigned to.
  Tensor() = default;
  // Leaves numbers uninitialised, and strings empty. `sizes` must pass CheckSizes. Throws Error(kResourceExhausted).
  Tensor(MemoryBudget& budget, DType dtype, Ints sizes);

  // The same, but the call waits for room as Borrower::WithRoom does.
  static Tensor WhenItFits(MemoryBudget& budget, DType dtype, const Ints& sizes);
  static Tensor FromScalar(MemoryBudget& budget, DType dtype, Scalar value);
  static Tensor FromInts(MemoryBudget& budget, const Ints& values);  // An int64 vector.
  // Strings, whose `bytes` packed bytes `fill` writes. Throws Error(kInvalidArgument) unless they fit `sizes`.
  static Tensor FromPacked(MemoryBudget& budget, Ints sizes, int64_t bytes,
                           FunctionRef<void(std::span<std::byte>)> fill);
  static Tensor FromPacked(MemoryBudget& budget, Ints sizes, std::string_view packed);

  explicit operator bool() const { return buffer_ != nullptr; }

  DType dtype() const { return dtype_; }
  const Ints& sizes() const { return sizes_; }
  int64_t count() const { return count_; }
  int64_t bytes() const { return bytes_; }

  const std::byte* data() const { return data_; }
  std::byte* mutable_data() { return data_; }
  std::span<const std::byte> span() const { return {data_, static_cast<size_t>(bytes())}; }
  std::span<std::byte> mutable_span() { return {data_, static_cast<size_t>(bytes())}; }
  const Buffer& buffer() const { return *buffer_; }

  template <class T>
  std::span<const T> elements() const {
    return {reinterpret_cast<const T*>(data_), static_cast<size_t>(count_)};
  }
  template <class T>
  std::span<T> mutable_elements() {
    return {reinterpret_cast<T*>(data_), static_cast<size_t>(count_)};
  }
  Scalar at(int64_t index) const { return Scalar::Load(dtype_, data_ + index * SizeOf(dtype_)); }
  std::string_view text(int64_t index) const;  // Of strings.

  // The same elements under other sizes.
  Tensor Reshaped(Ints sizes) const;
  // The same bytes, to be overwritten by their sole owner as a tensor of equal byte size.
  Tensor Recycled(DType dtype, Ints sizes) const;
  // A copy of numbers that its maker will change only in some places, as by Buffer::Revise.
  Tensor Revised(MemoryBudget& budget, std::vector<Extent> changes, FunctionRef<void(std::byte* to)> copy) const;

 private:
  DType dtype_ = DType::kFloat32;
  Ints sizes_;
  int64_t count_ = 0;
  int64_t bytes_ = 0;
  std::shared_ptr<Buffer> buffer_;
  std::byte* data_ = nullptr;
};

// A value that stores only some elements; the others are zero.
struct SparseTensor {
  Ints sizes;
  Tensor positions;  // An int64 vector, strictly ascending: where each value would be in the flattened dense tensor.
  Tensor values;     // A vector of the same length.

  // Builds one from a coordinate tuple for each value, in any order. Throws Error(kInvalidArgument) if there are too
  // few or too many, or if one is out of range or repeated.
  static SparseTensor FromCoordinates(MemoryBudget& budget, Ints sizes, std::span<const int64_t> coordinates,
                                      const Tensor& values);
  // Writes values.count() * sizes.size() coordinates.
  void WriteCoordinates(int64_t* coordinates) const;
};

using AnyTensor = std::variant<Tensor, SparseTensor>;

TensorType TypeOf(const AnyTensor& tensor);
int64_t BytesOf(const AnyTensor& tensor);

}  // namespace tensord::core
