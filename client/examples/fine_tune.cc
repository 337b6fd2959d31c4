// Loads a Keras model that reads handwritten digits, teaches its last layer to read them in a mirror, and saves it.

#include <tensord/tensord.h>

#include <exception>
#include <filesystem>
#include <iostream>

namespace {

using tensord::DType;
using tensord::Tensor;

constexpr int kBrightest = 16;

// The data is sent once, and the server derives the samples from it.
tensord::Dataset Mirrored(const tensord::Session& session, const std::filesystem::path& images,
                          const std::filesystem::path& labels) {
  const Tensor pixels = session.CreateVariable(tensord::LoadNpy(images), {.dtype = DType::kFloat32});
  return {.x = {Flip(pixels.Reshape({-1, 8, 8, 1}), 2) / kBrightest},
          .y = {session.CreateVariable(tensord::LoadNpy(labels))}};
}

void ShowEpoch(const tensord::FitProgress& progress) {
  if (progress.committed) std::cout << "epoch " << progress.epoch + 1 << ": loss " << progress.logs.at("loss") << '\n';
}

void FineTune(const tensord::Session& session, const std::filesystem::path& from, const std::filesystem::path& digits,
              const std::filesystem::path& to) {
  const tensord::Dataset train = Mirrored(session, digits / "train_images.npy", digits / "train_labels.npy");
  const tensord::Dataset test = Mirrored(session, digits / "images.npy", digits / "labels.npy");

  const tensord::Model model = session.LoadModel(from);
  for (const tensord::Layer& layer : model.Layers()) layer.SetTrainable(false);
  model.Layers().back().SetTrainable(true);
  model.Compile({.optimizer = {"Adam", {{"learning_rate", 0.01}}},
                 .losses = {"sparse_categorical_crossentropy"},
                 .metrics = {"accuracy"}});

  std::cout << "accuracy before: " << model.Evaluate(test).at("accuracy") << '\n';
  model.Fit(train, {.epochs = 10, .progress = ShowEpoch});
  std::cout << "accuracy after: " << model.Evaluate(test).at("accuracy") << '\n';
  model.Save(to);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: tensord_fine_tune HOST:PORT MODEL.keras DIGITS_FOLDER OUT.keras\n";
    return 2;
  }
  try {
    const tensord::Client client(argv[1], {.credentials = tensord::Credentials::FromEnvironment()});
    FineTune(client.CreateSession({.ephemeral = true}), argv[2], argv[3], argv[4]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "tensord_fine_tune: " << error.what() << '\n';
    return 1;
  }
}
