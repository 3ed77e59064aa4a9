#pragma once

#include "storage/maintenance/damage.hpp"

namespace dovetail::cli {

/// Reports a long job on standard error: a line for each stage, and one every few seconds.
storage::progress_callback progress_lines(std::string verb);

}  // namespace dovetail::cli
