#pragma once

#include <nlohmann/json.hpp>

namespace dovetail::cli {

/// Prints an actor's state: its plain values as a list, and each list of objects as a table.
void print_state(const nlohmann::json& state, std::string_view indent = {});

/// A value as a table shows it, with "-" for null or empty text.
std::string field_text(const nlohmann::json& value);

}  // namespace dovetail::cli
