#pragma once

#include "storage/write/checkpointer.hpp"
#include "storage/write/writer.hpp"
#include "storage/write/writer_lock.hpp"

namespace dovetail::storage {

/// A store that is locked, created or migrated, and set up for writing.
class writable_file {
public:
  writable_file(const std::filesystem::path& file, const writer_options& options);

  database& connection() { return connection_; }
  /// Null for a store in memory.
  checkpointer* log() const { return log_.get(); }

private:
  std::unique_ptr<writer_lock> lock_;
  database connection_;
  std::unique_ptr<checkpointer> log_;
};

}  // namespace dovetail::storage
