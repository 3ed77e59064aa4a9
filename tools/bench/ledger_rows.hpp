#pragma once

#include "tools/bench/bench.hpp"

namespace dovetail::bench {

/// Adds rows for what answers read from a cold disk. Both stores are settled, and have the scripts
/// of `planted_chain`.
void compare_cold_reads(context& bench, const std::filesystem::path& small,
                        const std::filesystem::path& large);

}  // namespace dovetail::bench
