#include "core/models/files/read_archive.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdlib>
#include <new>

#include "core/base/error.h"
#include "core/models/files/archive.h"
#include "core/models/files/archive_stream.h"
#include "core/models/files/feature_space.h"
#include "core/models/files/hdf5_reader.h"
#include "core/models/files/helper_process.h"
#include "core/models/files/upgrade_weights.h"
#include "core/models/files/zip_reader.h"

namespace tensord::core {
namespace {

// Only for a helper that is blocked, since a busy one runs out of processor time first, even on a crowded machine.
Duration PatienceFor(int64_t file_size) { return 12 * TimeAllowedFor(file_size); }

InvalidArgument TooSlow() { return InvalidArgument("the model file is corrupt: reading it takes too long"); }

// The helper's work. The mapping lasts until it exits.
void SendFile(ArchiveSender& sender) {
  struct stat status{};
  if (fstat(HelperProcess::kFile, &status) != 0) throw InvalidArgument("cannot read the model file: {}", SystemError());
  if (status.st_size == 0) throw InvalidArgument("the model file is empty");
  Confinement confinement(status.st_size);

  const void* mapping = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, HelperProcess::kFile, 0);
  if (mapping == MAP_FAILED) throw InvalidArgument("cannot map the model file: {}", SystemError());
  const std::string_view file(static_cast<const char*>(mapping), status.st_size);

  if (IsHdf5(file)) {
    SendH5File(file, sender);
  } else if (IsZip(file)) {
    SendKerasModel(file, sender, [&](int64_t bytes) {
      confinement.AllowInflating(bytes);
      sender.Reserve(bytes);
    });
  } else {
    throw InvalidArgument(
        "the file is neither a .keras nor an .h5 model, nor a .tensord one; save one with model.save('NAME.keras')");
  }
}

void RunHelper() {
  Channel channel(HelperProcess::kSocket);
  ArchiveSender sender(channel);
  try {
    SendFile(sender);
    sender.Finish();
  } catch (const Error& error) {
    sender.Refuse(error.what());
  } catch (const std::bad_alloc&) {
    sender.Refuse("the model file is corrupt: reading it takes too much memory");
  }
}

}  // namespace

Archive ReadWeightsArchive(const ModelFile& file, const Resources& resources) {
  HelperProcess helper(file.descriptor(), resources.cancellation);
  const TimePoint deadline = Now() + PatienceFor(file.size());
  Channel channel(helper.socket(), [&] {
    resources.cancellation.Check();
    if (Now() > deadline) throw TooSlow();
  });
  try {
    Archive archive = ReceiveArchive(channel, resources.memory);
    UnfoldFeatureSpace(archive, resources.memory);
    UpgradeWeights(archive, resources.memory);
    return archive;
  } catch (const Channel::Closed&) {
    const int signal = helper.Stop();
    if (signal == SIGXCPU) throw TooSlow();
    throw InvalidArgument("the model file is probably corrupt: the process that read it crashed{}",
                          signal == 0 ? "" : fmt::format(" with signal {}", signal));
  }
}

Archive ReadArchive(const ModelFile& file, const Resources& resources) {
  Archive archive = ReadWeightsArchive(file, resources);
  if (archive.config.empty()) {
    throw InvalidArgument(
        "the file has no model config, so it holds weights at most; save the whole model with model.save, not "
        "model.save_weights, or load the file into a model with LoadWeights");
  }
  return archive;
}

void RunModelFileHelperIfAsked(int argc, char** argv) {
  if (argc != 2 || argv[1] != HelperProcess::kArgument) return;
  // No exit handlers run: those of HDF5 would walk what a corrupt file has left behind.
  try {
    RunHelper();
    std::_Exit(EXIT_SUCCESS);
  } catch (const std::exception&) {
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace tensord::core
