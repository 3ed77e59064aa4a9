#pragma once

#include <filesystem>
#include <optional>

namespace dovetail::simulation {

/// Runs one seed: random settings, nodes and faults, then calm. Returns what went wrong, if
/// anything did. With `trace`, records the run there.
std::optional<std::string> run_chaos(std::uint64_t seed, const std::filesystem::path& trace = {});

}  // namespace dovetail::simulation
