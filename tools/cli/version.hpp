#pragma once

#include <string>

namespace dovetail::cli {

/// What `--version` prints: "dovetail VERSION", then a line for each format that outlives a run.
std::string version_text();

}  // namespace dovetail::cli
