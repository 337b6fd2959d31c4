#pragma once

#include <string>

#include "tensord/tensord.h"

namespace tensord {

// A file that Keras wrote.
inline std::string ModelFile(const std::string& name) { return "tests/data/models/" + name; }

// The 360 images that digits.keras was not trained on, of which it gets 357 right.
inline const std::string kTestImages = ModelFile("digits-test-x.npy");
inline const std::string kTestLabels = "tests/data/digits/labels.npy";

// A Dense layer with one output that starts as the sum of its inputs, so that results can be worked out by hand.
inline Model Summing(const Session& session, std::int64_t inputs = 1) {
  const Layer dense = session.CreateLayer("Dense", {{"units", 1}, {"use_bias", false}, {"kernel_initializer", "ones"}});
  Model model = session.CreateSequential({dense}, {.input = session.CreatePlaceholder({kUnknownSize, inputs})});
  model.Compile({.optimizer = {"SGD", {{"learning_rate", 0.125}}}, .losses = {"mse"}, .metrics = {"mae"}});
  return model;
}

}  // namespace tensord
