#pragma once

#include "config/settings.hpp"
#include "messages/protocol/common.hpp"
#include "storage/write/writer.hpp"

namespace dovetail {

/// Gives each configured node its lasting id, before the actors start.
std::vector<node_spec> register_nodes(storage::writer& store, const config::settings& settings);

}  // namespace dovetail
