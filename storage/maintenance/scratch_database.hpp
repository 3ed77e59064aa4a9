#pragma once

#include "storage/core/database.hpp"

namespace dovetail::storage {

/// A database for what would not fit in memory. Its file in `folder` has no name, so it goes with
/// the process however that ends.
class scratch_database : public database {
public:
  explicit scratch_database(const std::filesystem::path& folder);
};

}  // namespace dovetail::storage
