#include "core/tensor/tensor.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/base/borrower.h"
#include "core/base/error.h"
#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

int64_t PositionOf(std::span<const int64_t> coordinates, const Ints& sizes) {
  int64_t position = 0;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (coordinates[axis] < 0 || coordinates[axis] >= sizes[axis]) {
      throw InvalidArgument("the sparse index {} is outside shape {}",
                            ToString(Ints(coordinates.begin(), coordinates.end())), ToString(sizes));
    }
    position = position * sizes[axis] + coordinates[axis];
  }
  return position;
}

int64_t BytesOrMost(DType dtype, int64_t count) {
  return count > INT64_MAX / SizeOf(dtype) ? INT64_MAX : count * SizeOf(dtype);
}

// In a buffer of strings, the packed bytes are followed by an int64 for each element that says where it starts.
int64_t StartsOffset(int64_t bytes) {
  constexpr int64_t kWord = sizeof(int64_t);
  return (std::min(bytes, INT64_MAX / 4) + kWord - 1) / kWord * kWord;
}

int64_t SizeWithStarts(int64_t count, int64_t bytes) {
  return StartsOffset(bytes) + std::min(BytesOrMost(DType::kInt64, count), INT64_MAX / 4);
}

uint32_t LengthAt(const std::byte* place) {
  uint32_t length = 0;
  std::memcpy(&length, place, sizeof(length));
  return length;
}

}  // namespace

Tensor::Tensor(MemoryBudget& budget, DType dtype, Ints sizes)
    : dtype_(dtype), sizes_(std::move(sizes)), count_(ElementCount(sizes_)), bytes_(BytesOrMost(dtype, count_)) {
  const int64_t size = IsString(dtype) ? SizeWithStarts(count_, bytes_) : bytes_;
  buffer_ = std::make_shared<Buffer>(budget, size);
  data_ = buffer_->data();
  if (IsString(dtype)) std::memset(data_, 0, size);
}

Tensor Tensor::FromPacked(MemoryBudget& budget, Ints sizes, int64_t bytes,
                          FunctionRef<void(std::span<std::byte>)> fill) {
  constexpr int64_t kHead = SizeOf(DType::kString);
  Tensor strings;
  strings.dtype_ = DType::kString;
  strings.count_ = ElementCount(sizes);
  strings.sizes_ = std::move(sizes);
  strings.bytes_ = bytes;
  const auto misfit = [&] {
    return InvalidArgument(
        "{} bytes are not the {} strings of shape {}; give each as its length in 4 little-endian bytes, and then its "
        "bytes",
        bytes, strings.count_, ToString(strings.sizes_));
  };
  if (bytes < 0 || strings.count_ > bytes / kHead) throw misfit();
  strings.buffer_ = std::make_shared<Buffer>(budget, SizeWithStarts(strings.count_, bytes));
  strings.data_ = strings.buffer_->data();
  fill(strings.mutable_span());

  int64_t next = 0;
  for (int64_t& start : std::span(reinterpret_cast<int64_t*>(strings.data_ + StartsOffset(bytes)), strings.count_)) {
    if (next + kHead > bytes) throw misfit();
    start = next;
    next += kHead + LengthAt(strings.data_ + next);
  }
  if (next != bytes) throw misfit();
  return strings;
}

Tensor Tensor::FromPacked(MemoryBudget& budget, Ints sizes, std::string_view packed) {
  return FromPacked(budget, std::move(sizes), std::ssize(packed), [&](std::span<std::byte> bytes) {
    std::ranges::copy(std::as_bytes(std::span(packed)), bytes.begin());
  });
}

std::string_view Tensor::text(int64_t index) const {
  const std::byte* start = data_ + reinterpret_cast<const int64_t*>(data_ + StartsOffset(bytes_))[index];
  return {reinterpret_cast<const char*>(start + SizeOf(DType::kString)), LengthAt(start)};
}

Tensor Tensor::WhenItFits(MemoryBudget& budget, DType dtype, const Ints& sizes) {
  Tensor tensor;
  Borrower::WithRoom(budget, Buffer::Footprint(BytesOrMost(dtype, ElementCount(sizes))),
                     [&] { tensor = Tensor(budget, dtype, sizes); });
  return tensor;
}

Tensor Tensor::FromScalar(MemoryBudget& budget, DType dtype, Scalar value) {
  Tensor tensor(budget, dtype, {});
  value.Store(dtype, tensor.mutable_data());
  return tensor;
}

Tensor Tensor::FromInts(MemoryBudget& budget, const Ints& values) {
  Tensor tensor(budget, DType::kInt64, {std::ssize(values)});
  std::ranges::copy(values, tensor.mutable_elements<int64_t>().begin());
  return tensor;
}

Tensor Tensor::Reshaped(Ints sizes) const {
  assert(ElementCount(sizes) == count_);
  Tensor reshaped = *this;
  reshaped.sizes_ = std::move(sizes);
  return reshaped;
}

Tensor Tensor::Recycled(DType dtype, Ints sizes) const {
  assert(SizeOf(dtype) == SizeOf(dtype_) && !IsString(dtype) && !IsString(dtype_));
  buffer_->Reuse();
  Tensor recycled = Reshaped(std::move(sizes));
  recycled.dtype_ = dtype;
  return recycled;
}

Tensor Tensor::Revised(MemoryBudget& budget, Extents changes, FunctionRef<void(std::byte*)> copy) const {
  Tensor revised = *this;
  revised.buffer_ = Buffer::Revise(budget, buffer_, bytes_, std::move(changes), copy);
  revised.data_ = revised.buffer_->data();
  return revised;
}

SparseTensor SparseTensor::FromCoordinates(MemoryBudget& budget, Ints sizes, std::span<const int64_t> coordinates,
                                           const Tensor& values) {
  const int64_t count = values.count();
  const size_t rank = sizes.size();
  if (coordinates.size() != count * rank) {
    throw InvalidArgument("{} sparse values of shape {} need {} numbers in indices, but there are {}", count,
                          ToString(sizes), count * rank, coordinates.size());
  }

  using Entry = std::pair<int64_t, int64_t>;  // A position, and the value that goes there.
  const Charge sorting(budget, count * int64_t{sizeof(Entry)});
  std::vector<Entry> entries(count);
  for (int64_t i = 0; i < count; ++i) entries[i] = {PositionOf(coordinates.subspan(i * rank, rank), sizes), i};
  if (!std::ranges::is_sorted(entries)) std::ranges::sort(entries);
  if (const auto twin = std::ranges::adjacent_find(entries, {}, &Entry::first); twin != entries.end()) {
    const auto repeated = coordinates.subspan(twin->second * rank, rank);
    throw InvalidArgument("the sparse index {} is given twice; add up its values first",
                          ToString(Ints(repeated.begin(), repeated.end())));
  }

  SparseTensor sparse{std::move(sizes), Tensor(budget, DType::kInt64, {count}),
                      Tensor(budget, values.dtype(), {count})};
  const int64_t size = SizeOf(values.dtype());
  for (int64_t i = 0; i < count; ++i) {
    sparse.positions.mutable_elements<int64_t>()[i] = entries[i].first;
    std::memcpy(sparse.values.mutable_data() + i * size, values.data() + entries[i].second * size, size);
  }
  return sparse;
}

void SparseTensor::WriteCoordinates(int64_t* coordinates) const {
  for (int64_t position : positions.elements<int64_t>()) {
    for (size_t axis = sizes.size(); axis-- > 0;) {
      coordinates[axis] = position % sizes[axis];
      position /= sizes[axis];
    }
    coordinates += sizes.size();
  }
}

TensorType TypeOf(const AnyTensor& tensor) {
  if (const auto* dense = std::get_if<Tensor>(&tensor)) return {dense->dtype(), ToShape(dense->sizes())};
  const auto& sparse = std::get<SparseTensor>(tensor);
  return {sparse.values.dtype(), ToShape(sparse.sizes), true};
}

int64_t BytesOf(const AnyTensor& tensor) {
  if (const auto* dense = std::get_if<Tensor>(&tensor)) return dense->bytes();
  const auto& sparse = std::get<SparseTensor>(tensor);
  return sparse.positions.bytes() + sparse.values.bytes();
}

}  // namespace tensord::core
