#pragma once

#include "config/settings.hpp"
#include "messages/protocol/common.hpp"
#include "storage/write/writer.hpp"

namespace dovetail {

/// With its lasting id, and what the store knows of it.
node_spec registered_in(storage::writer& store, node_spec node);
/// The same for each configured node, before the actors start.
std::vector<node_spec> register_nodes(storage::writer& store, const config::settings& settings);

}  // namespace dovetail
