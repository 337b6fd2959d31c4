#include "core/kernels/fourier.h"

#include <algorithm>
#include <complex>
#include <unsupported/Eigen/FFT>
#include <vector>

#include "core/base/memory_budget.h"

namespace tensord::core {

void TransformRows(const Context& context, std::span<const Tensor> parts, Tensor& real, Tensor& imaginary) {
  if (real.count() == 0) return;
  using Complex = std::complex<double>;
  constexpr int64_t kRowsOfScratch = 4;  // A signal, its spectrum, and Eigen's tables.
  const int64_t length = real.sizes().back();
  const int64_t rows = real.count() / length;
  const int64_t at_once = std::min<int64_t>(rows, context.turn.threads());
  const Charge scratch(context.memory, at_once * kRowsOfScratch * length * int64_t{sizeof(Complex)});

  context.ParallelFor(rows, length, [&](int64_t begin, int64_t end) {
    Eigen::FFT<double> fft;
    std::vector<Complex> signal(length);
    std::vector<Complex> spectrum(length);
    for (int64_t start = begin * length; start < end * length; start += length) {
      const double* first = &parts[0].elements<double>()[start];
      if (parts.size() == 1) {
        fft.fwd(spectrum.data(), first, length);
      } else {
        for (int64_t i = 0; i < length; ++i) signal[i] = {first[i], parts[1].elements<double>()[start + i]};
        fft.fwd(spectrum.data(), signal.data(), length);
      }
      for (int64_t i = 0; i < length; ++i) {
        real.mutable_elements<double>()[start + i] = spectrum[i].real();
        imaginary.mutable_elements<double>()[start + i] = spectrum[i].imag();
      }
    }
  });
}

}  // namespace tensord::core
