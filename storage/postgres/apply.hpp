#pragma once

// Carrying out a plan, within the caller's transaction in PostgreSQL.

#include "storage/postgres/plan.hpp"

namespace dovetail::postgres {

/// Runs a function within a snapshot of the store.
using store_visitor = std::function<void(const std::function<void(query::reader&)>&)>;

/// Writes those of `blocks` that PostgreSQL lacks, and all that `batch` holds already. No snapshot
/// is open while the server is waited for.
void write_blocks(connection& server, const store_visitor& visit_store,
                  const std::map<std::int64_t, query::stored_block>& blocks,
                  std::size_t batch_bytes, transaction_batch& batch, position& reached);

/// Writes a node's links, mempool and history. The blocks and transactions must be there already.
void write_changes(connection& server, const node_plan& changes);
bool has_changes(const node_plan& changes);

}  // namespace dovetail::postgres
