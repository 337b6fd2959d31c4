#include "server/access/token_file.h"

#include <utility>

#include "core/base/error.h"
#include "server/monitoring/log.h"

namespace tensord::server {

TokenFile::TokenFile(std::string path) : file_{.flag = "--tokens-file", .path = std::move(path)} { Load(file_.Read()); }

std::optional<Caller> TokenFile::Find(std::string_view token) const {
  std::unique_lock lock(table_mutex_);
  const std::shared_ptr<const TokenTable> table = table_;
  lock.unlock();
  return table->Find(token);
}

void TokenFile::Reload() {
  const std::scoped_lock lock(reload_mutex_);
  try {
    std::string text = file_.Read();
    if (std::exchange(seen_text_, text) != text) return;
    if (text != loaded_text_) Load(std::move(text));
    last_failure_.clear();
  } catch (const core::Error& error) {
    if (std::exchange(last_failure_, error.what()) == error.what()) return;
    Log(LogLevel::kError, "keeping the old tokens: {}", error.what());
  }
}

void TokenFile::Load(std::string text) {
  std::shared_ptr<const TokenTable> table;
  try {
    table = std::make_shared<const TokenTable>(text);
  } catch (const core::Error& error) {
    throw error.At(file_.ToString());
  }
  loaded_text_ = std::move(text);
  {
    const std::scoped_lock lock(table_mutex_);
    table_ = table;
  }
  Log(LogLevel::kInfo, "loaded {}; tokens: {}", file_.ToString(), table->size());
  if (table->weak_count() > 0) {
    Log(LogLevel::kWarning, "tokens short enough to guess: {}; make them with `openssl rand -hex 32`",
        table->weak_count());
  }
}

}  // namespace tensord::server
