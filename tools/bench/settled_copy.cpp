#include "tools/bench/settled_copy.hpp"

#include "storage/ledger_build/builder.hpp"
#include "storage/write/writer.hpp"

namespace dovetail::bench {

std::filesystem::path settled_copy(const std::filesystem::path& synced,
                                   const std::filesystem::path& directory) {
  auto copy = directory / synced.filename();
  std::filesystem::copy_file(synced, copy);
  storage::writer writer{copy};
  // The first call starts the clock by which the writer tells that it has been quiet.
  const auto opened = std::chrono::system_clock::now();
  writer.upkeep(opened);
  while (writer.upkeep(opened + std::chrono::minutes{1})) continue;
  ledger::builder builder{writer.connection(), storage::ledger_folder(copy), {}};
  builder.finish([&](const ledger::builder::result& step) { writer.commit_ledger(step.made); });
  return copy;
}

}  // namespace dovetail::bench
