#pragma once

#include "storage/maintenance/damage.hpp"

namespace dovetail::cli {

/// Reports a long job on standard error, with a line for each stage. Under it a terminal gets a
/// bar, and anything else a line every few seconds. A stage called "bytes" is shown as sizes.
storage::progress_callback progress_lines(std::string verb);

}  // namespace dovetail::cli
