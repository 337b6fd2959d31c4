#include "tests/bench/references.h"

#include <Eigen/Core>
#include <dnnl.hpp>

// Declared here because clang-tidy cannot read GCC's <omp.h>.
extern "C" void omp_set_num_threads(int threads);

namespace tensord::bench {

float HandFusedChain(std::span<const float> a, std::span<const float> b, std::span<const float> c) {
  const auto view = [](std::span<const float> x) { return Eigen::ArrayXf::MapAligned(x.data(), std::ssize(x)); };
  return ((view(a) * view(b) + view(c)).tanh() * view(a).logistic() + view(b) * 0.5F).sum();
}

std::function<void()> PrepareOneDnnMatMul(int64_t size, bool is_int8, const void* a, const void* b, void* c) {
  using Type = dnnl::memory::data_type;
  omp_set_num_threads(1);
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const dnnl::memory::desc plain({size, size}, is_int8 ? Type::s8 : Type::f32, dnnl::memory::format_tag::ab);
  const dnnl::memory::desc any({size, size}, is_int8 ? Type::s8 : Type::f32, dnnl::memory::format_tag::any);
  const dnnl::memory::desc sums({size, size}, is_int8 ? Type::s32 : Type::f32, dnnl::memory::format_tag::ab);
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::matmul::primitive_desc description(engine, plain, any, sums);
#else
  const dnnl::matmul::primitive_desc description(dnnl::matmul::desc(plain, any, sums), engine);
#endif
  const auto wrap = [&](const void* data) { return dnnl::memory(plain, engine, const_cast<void*>(data)); };

  dnnl::memory weights = wrap(b);
  dnnl::memory packed(description.weights_desc(), engine);
  dnnl::reorder(weights, packed).execute(stream, weights, packed);
  const std::unordered_map<int, dnnl::memory> arguments{
      {DNNL_ARG_SRC, wrap(a)}, {DNNL_ARG_WEIGHTS, packed}, {DNNL_ARG_DST, dnnl::memory(sums, engine, c)}};
  return [engine, stream, arguments, product = dnnl::matmul(description)]() mutable {
    product.execute(stream, arguments);
    stream.wait();
  };
}

}  // namespace tensord::bench
