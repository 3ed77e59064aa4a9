// The part of `reader` that reads the mempools' tables.

#include "storage/index/unmined_index.hpp"
#include "storage/read/reader/reader_state.hpp"

namespace dovetail::query {
namespace {

// These two return whether the visitor wants more.

bool scan_folded(storage::database& connection, transaction_range ids, direction way,
                 const copy_visitor& visit) {
  constexpr std::string_view upwards =
      "SELECT * FROM mempool_transaction WHERE id >= ? ORDER BY id";
  constexpr std::string_view downwards =
      "SELECT * FROM mempool_transaction WHERE id <= ? ORDER BY id DESC";
  const bool up = way == direction::forwards;
  const std::int64_t start = up ? ids.first : ids.last;
  auto row = connection.query(up ? upwards : downwards, start);
  bool more = row.step();
  if (!more || row.integer(0) != start) {
    auto behind = connection.query(up ? downwards : upwards, start);
    if (behind.step()) storage::checked_transaction(connection, behind);
  }
  for (; more; more = row.step()) {
    const byte_view raw = storage::checked_transaction(connection, row);
    const std::int64_t id = row.integer(0);
    if (id < ids.first || id > ids.last) break;
    if (!visit(first_mempool_id + id, raw)) return false;
  }
  return true;
}

bool scan_arrived(storage::database& connection,
                  std::span<const storage::unmined_index::newcomer> newcomers, direction way,
                  const copy_visitor& visit) {
  for (std::size_t step = 0; step < newcomers.size(); ++step) {
    const auto& next = newcomers[way == direction::forwards ? step : newcomers.size() - 1 - step];
    if (!visit(first_mempool_id + next.id, storage::arrived_transaction(connection, next.position)))
      return false;
  }
  return true;
}

}  // namespace

bool reader::state::has_mempool() {
  auto& known = now().has_mempool;
  if (!known) known = !now().index.mempools().empty();
  return *known;
}

bool reader::state::scan_mempool(transaction_range ids, direction way, const copy_visitor& visit) {
  if (ids.last < first_mempool_id) return true;
  ids = {std::max(ids.first, first_mempool_id) - first_mempool_id, ids.last - first_mempool_id};
  const auto arrived = [&] {
    return scan_arrived(connection, now().index.mempools().newcomers(ids), way, visit);
  };
  return way == direction::forwards ? scan_folded(connection, ids, way, visit) && arrived()
                                    : arrived() && scan_folded(connection, ids, way, visit);
}

std::optional<transaction_id> reader::state::mempool_id(const hash256& txid) {
  const auto id = now().index.mempools().id_of(txid);
  return id ? std::optional{first_mempool_id + *id} : std::nullopt;
}

bool reader::in_mempool(node_id node, const hash256& txid) {
  const snapshot current{*this};
  return state_->now().index.mempools().holds(node, txid);
}

std::vector<hash256> reader::mempool(node_id node) {
  const snapshot current{*this};
  return state_->now().index.mempools().txids(node);
}

}  // namespace dovetail::query
