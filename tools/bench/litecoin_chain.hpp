#pragma once

#include <filesystem>

namespace dovetail::bench {

/// Writes a seeded Litecoin regtest chain that litecoind accepts, in the form that `-loadblock`
/// reads: blocks of just under 1 MB, until they hold `transactions`.
void write_litecoin_chain(const std::filesystem::path& path, std::int64_t transactions);

}  // namespace dovetail::bench
