#pragma once

// What `address` and `wallet` print alike.

#include "tools/cli/reading.hpp"

namespace dovetail::cli {

/// The height of an output or an entry of history, with what else its owner should know.
std::string confirmation_text(const json& row);
void add_balance_facts(table& facts, const json& answer);
/// The tokens and the unspent outputs.
void print_holdings(const json& answer);

}  // namespace dovetail::cli
