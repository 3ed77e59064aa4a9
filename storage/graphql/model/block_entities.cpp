#include "messages/chain/weight.hpp"
#include "storage/core/database.hpp"
#include "storage/graphql/model/entities.hpp"

namespace dovetail::graphql {
namespace {

query::stored_block stored(row_store& store, const row& block) {
  return store.source().block(integer_of(block.cells->front())).value();
}

/// Calls `add` for each transaction of the block until it returns false, and says whether all did.
template <typename adder>
bool add_up(row_store& store, const row& block, adder&& add) {
  auto cursor = query::transaction_cursor::all(
      store.source(), {.ids = stored(store, block).transactions(), .every_copy = true});
  while (const auto copy = cursor.next()) {
    store.check_time();
    if (!add(*copy)) return false;
  }
  return true;
}

template <auto total>
cell read_block_total(row_store& store, const row& block) {
  value_totals totals;
  add_up(store, block, [&](const query::transaction_copy& copy) {
    totals.add(copy.view);
    return true;
  });
  return to_cell(totals.*total);
}

cell read_block_weight(row_store& store, const row& block) {
  bytes count;
  byte_writer{count}.compact_size(stored(store, block).transaction_count);
  auto weight = static_cast<std::int64_t>(4 * (block_header_bytes + count.size()));
  add_up(store, block, [&](const query::transaction_copy& copy) {
    weight += weight_of(copy.view);
    return true;
  });
  return weight;
}

/// A total that needs the block's fees: `fee_sign` times those, plus what some transactions create.
struct fee_total {
  int fee_sign = 1;
  bool with_coinbase = false;
  bool with_others = false;
};

template <fee_total total>
cell read_fee_total(row_store& store, const row& block) {
  query::amount_sum sum;
  const bool known = add_up(store, block, [&](const query::transaction_copy& copy) {
    const bool is_coinbase = copy.view.is_coinbase();
    if (is_coinbase ? total.with_coinbase : total.with_others) {
      sum.value += copy.view.output_total().value;
    }
    if (is_coinbase) return true;
    const auto fee = store.sources().transparent_fee(copy.view, copy.id);
    sum.value += query::amount_sum::wide{fee.value_or(0)} * total.fee_sign;
    return fee.has_value();
  });
  if (!known) store.depends_on_unsaved = true;
  return known ? to_cell(sum) : cell{};
}

bool find_block_by_hash(const lookup& asked, const row_visitor& visit) {
  const auto hash = hash_of(asked.keys[0]);
  const auto block = hash ? asked.store.source().block(*hash) : std::nullopt;
  if (!block) return true;
  const std::array id{cell{block->id}};
  const auto& by_id = asked.source.accesses.front();
  return find_in_table({asked.store, asked.source, by_id, id, asked.low, asked.high}, visit);
}

entity block_entity() {
  constexpr auto if_empty = unsaved_blocks::matter_if_empty;
  constexpr auto needs_sources = "Null if a transaction that it spends from is not stored.";
  return {
      .name = "block",
      .description = "A saved block, whichever nodes accept it.",
      .key = {"internal_id"},
      .table = "block",
      .columns = {{.name = "internal_id", .description = "Rises with the height."},
                  {"height"},
                  {"hash", scalar::bytea},
                  {"previous_block_hash", scalar::bytea},
                  {"merkle_root", scalar::bytea},
                  {"version"},
                  {"timestamp"},
                  {"bits"},
                  {"nonce"},
                  {"size_bytes"},
                  {"transaction_count"},
                  computed("header", scalar::string,
                           [](row_store& store, const row& block) -> cell {
                             return to_hex(stored(store, block).header.serialize());
                           }),
                  computed("encoded_hex", scalar::string,
                           [](row_store& store, const row& block) -> cell {
                             return to_hex(store.source().raw_block(stored(store, block)));
                           }),
                  computed("weight", scalar::bigint, read_block_weight,
                           "A byte of witness weighs 1, and any other 4."),
                  computed("input_count", scalar::bigint, read_block_total<&value_totals::inputs>),
                  computed("output_count", scalar::bigint,
                           read_block_total<&value_totals::outputs>),
                  computed("output_value_satoshis", scalar::bigint,
                           read_block_total<&value_totals::created>),
                  computed("input_value_satoshis", scalar::bigint,
                           read_fee_total<fee_total{.with_others = true}>, needs_sources),
                  computed("fee_satoshis", scalar::bigint, read_fee_total<fee_total{}>,
                           needs_sources),
                  computed("generated_value_satoshis", scalar::bigint,
                           read_fee_total<fee_total{.fee_sign = -1, .with_coinbase = true}>,
                           needs_sources)},
      .relations = {{"previous_block", "block", {{"previous_block_hash", "hash"}}},
                    {"accepted_by",
                     "[node_block!]!",
                     {{"internal_id", "block_internal_id"}},
                     "The nodes that have it on their chain now."},
                    {"transactions",
                     "[block_transaction!]!",
                     {{"internal_id", "block_internal_id"}}}},
      .accesses = {{{"internal_id"}, 1, if_empty},
                   {{"hash"}, 1, if_empty, find_block_by_hash},
                   {{"height"}, 2},
                   {.rows = chain_blocks, .ordered = "height"},
                   {.rows = chain_blocks, .ordered = "internal_id"},
                   {.rows = chain_blocks, .ordered = "timestamp"}},
  };
}

row inclusion_row(std::int64_t block, std::int64_t index, const shared_transaction& transaction) {
  auto result = row::of({block, index});
  result.transaction = transaction;
  return result;
}

/// The inclusions of one block from index `low` to `high`.
bool each_inclusion(row_store& store, std::int64_t block_id, const cell& low, const cell& high,
                    bool descending, const row_visitor& visit) {
  auto& source = store.source();
  const auto block = source.block(block_id);
  if (!block) return true;
  const auto id_at = [&](const cell& index) {
    return block->first_transaction +
           std::clamp<std::int64_t>(integer_of(index), -1, block->transaction_count);
  };
  auto ids = block->transactions();
  if (!is_null(low)) ids.first = std::max(ids.first, id_at(low));
  if (!is_null(high)) ids.last = std::min(ids.last, id_at(high));
  const auto way = descending ? query::direction::backwards : query::direction::forwards;
  auto cursor =
      query::transaction_cursor::all(source, {.ids = ids, .way = way, .every_copy = true});
  while (auto copy = cursor.next()) {
    const auto index = copy->id - block->first_transaction;
    if (!visit(inclusion_row(block_id, index, store.share_any(std::move(*copy))))) return false;
  }
  return true;
}

bool find_inclusions_of_block(const lookup& asked, const row_visitor& visit) {
  return each_inclusion(asked.store, integer_of(asked.keys[0]), asked.low, asked.high,
                        asked.descending, visit);
}

bool find_inclusions_of_transaction(const lookup& asked, const row_visitor& visit) {
  const auto transaction = asked.store.transaction(asked.keys[0]);
  if (!transaction) return true;
  return std::ranges::all_of(
      query::inclusions_of(asked.store.source(), transaction->hash),
      [&](const query::inclusion& each) {
        return visit(inclusion_row(each.block.id, each.transaction_index, transaction));
      });
}

bool find_all_inclusions(const lookup& asked, const row_visitor& visit) {
  static const access by_id{.ordered = "internal_id"};
  return find_in_table(
      {asked.store, *find_entity("block"), by_id, {}, asked.low, asked.high, asked.descending},
      [&](const row& block) {
        return each_inclusion(asked.store, integer_of(block.cells->front()), {}, {},
                              asked.descending, visit);
      });
}

entity block_transaction_entity() {
  return {
      .name = "block_transaction",
      .description = "The inclusion of a transaction in a block.",
      .rows_max = 5000,
      .key = {"block_internal_id", "transaction_internal_id"},
      .columns = {{"block_internal_id"},
                  {"transaction_index"},
                  id_column("transaction_internal_id", "transaction", read_transaction_id),
                  hidden("transaction_hash", scalar::bytea, read_transaction_hash)},
      .relations = {{"block", "block!", {{"block_internal_id", "internal_id"}}},
                    {"transaction", "transaction!", {{"transaction_hash", "hash"}}}},
      .accesses = {{{"transaction_hash"},
                    1,
                    unsaved_blocks::matter_if_empty,
                    find_inclusions_of_transaction},
                   {{"block_internal_id"},
                    block_transactions,
                    unsaved_blocks::matter_if_empty,
                    find_inclusions_of_block,
                    "transaction_index"},
                   {{},
                    chain_transactions,
                    unsaved_blocks::matter,
                    find_all_inclusions,
                    "block_internal_id"}},
  };
}

}  // namespace

std::vector<entity> block_entities() { return {block_entity(), block_transaction_entity()}; }

}  // namespace dovetail::graphql
