#pragma once

// The C++ client of tensord, the Keras backend as a gRPC service.
//
//   const tensord::Client client("127.0.0.1:50051");
//   const tensord::Session session = client.CreateSession();
//   const tensord::Tensor w = session.CreateVariable(tensord::Ones({2, 3}));
//   std::cout << Sum(Relu(w * 2 - 1), 1).Eval();  // [3. 3.]

// IWYU pragma: begin_exports
#include "tensord/argument.h"
#include "tensord/array.h"
#include "tensord/checkpoint.h"
#include "tensord/client.h"
#include "tensord/credentials.h"
#include "tensord/dtype.h"
#include "tensord/error.h"
#include "tensord/explanation.h"
#include "tensord/expression.h"
#include "tensord/files.h"
#include "tensord/function.h"
#include "tensord/holder.h"
#include "tensord/initializer.h"
#include "tensord/keras_config.h"
#include "tensord/layer.h"
#include "tensord/load_status.h"
#include "tensord/model.h"
#include "tensord/npy.h"
#include "tensord/object.h"
#include "tensord/ops.h"
#include "tensord/precision.h"
#include "tensord/retry_policy.h"
#include "tensord/session.h"
#include "tensord/shape.h"
#include "tensord/tensor.h"
#include "tensord/timeout.h"
// IWYU pragma: end_exports
