#include <tensord/tensord.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: classify HOST:PORT MODEL.keras IMAGES.npy LABELS.npy");
  const tensord::Session session = tensord::Client(argv[1]).CreateSession();
  const tensord::Model model = session.LoadModel(argv[2]);
  const tensord::Tensor digits = Argmax(model(tensord::LoadNpy(argv[3])), 1);
  std::cout << Sum(Equal(digits, tensord::LoadNpy(argv[4]))).Eval() << " right\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
