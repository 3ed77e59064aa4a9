#include "messages/chain/script.hpp"
#include "messages/chain/weight.hpp"
#include "messages/chain/witness.hpp"
#include "storage/graphql/model/entities.hpp"
#include "storage/read/maturity.hpp"

namespace dovetail::graphql {
namespace {

using query::output_match;
using query::transaction_cursor;

const query::shared_view& view_of(const row& from) { return from.transaction->view; }
const input_view& input_of(const row& from) { return view_of(from).inputs()[from.index]; }
const output_view& output_of(const row& from) { return view_of(from).outputs()[from.index]; }
split_script script_of(const row& from) { return split_output(output_of(from)); }
cell read_index(row_store&, const row& from) { return to_cell(from.index); }

cell read_is_accepted(row_store& store, const row& from) {
  return to_cell(store.scope().accepts(*from.transaction));
}

/// How many rows of an entity one transaction has.
using row_count = std::size_t (*)(const transaction_view&);
std::size_t one_row(const transaction_view&) { return 1; }
std::size_t input_rows(const transaction_view& view) { return view.inputs().size(); }
std::size_t output_rows(const transaction_view& view) { return view.outputs().size(); }

template <row_count count>
bool each_part(const shared_transaction& transaction, const row_visitor& visit) {
  for (std::size_t i = 0; i < count(transaction->view); ++i) {
    if (!visit({transaction, i})) return false;
  }
  return true;
}

bool each_of(const shared_transaction& transaction, const query::shared_view::indexes& parts,
             const row_visitor& visit) {
  return std::ranges::all_of(parts, [&](std::uint32_t part) { return visit({transaction, part}); });
}

/// The keys are a txid, and perhaps an index.
template <row_count count>
bool find_by_txid(const lookup& asked, const row_visitor& visit) {
  const auto transaction = asked.store.transaction(asked.keys[0]);
  if (!transaction) return true;
  if (asked.keys.size() == 1) return each_part<count>(transaction, visit);
  const auto index = static_cast<std::size_t>(integer_of(asked.keys[1]));
  return index >= count(transaction->view) || visit({transaction, index});
}

template <row_count count>
bool find_all(const lookup& asked, const row_visitor& visit) {
  return each_transaction(asked, [&](const auto& each) { return each_part<count>(each, visit); });
}

// Transactions.

bool find_by_id(const lookup& asked, const row_visitor& visit) {
  asked.store.source().looked_at().add_transactions();
  auto found = query::find_transaction(asked.store.source(), integer_of(asked.keys[0]));
  return !found || visit({asked.store.share(std::move(*found))});
}

template <auto total>
cell read_total(row_store&, const row& from) {
  value_totals totals;
  totals.add(view_of(from));
  return to_cell(totals.*total);
}

std::optional<std::int64_t> transparent_fee_of(row_store& store, const row& from) {
  const auto fee = store.sources().transparent_fee(view_of(from), from.transaction->id);
  if (!fee && !view_of(from).is_coinbase()) store.depends_on_unsaved = true;
  return fee;
}

cell read_fee(row_store& store, const row& from) {
  if (query::has_mweb_part(store.source(), view_of(from), from.transaction->id)) return {};
  return to_cell(transparent_fee_of(store, from));
}

cell read_input_total(row_store& store, const row& from) {
  if (view_of(from).inputs().empty()) return to_cell(0);
  const auto fee = transparent_fee_of(store, from);
  return fee ? to_cell(query::amount_sum{view_of(from).output_total().value + *fee}) : cell{};
}

/// Copies differ only in their witnesses, so only the columns that depend on those choose one.
query::shared_view in_view(row_store& store, const row& from) {
  return store.scope().copy_in_view(*from.transaction).view;
}

cell read_size(row_store& store, const row& from) {
  return to_cell(in_view(store, from).raw().size());
}

template <auto measure>
cell read_measure(row_store& store, const row& from) {
  return to_cell(measure(in_view(store, from)));
}

cell read_encoded(row_store& store, const row& from) { return to_hex(in_view(store, from).raw()); }

cell read_witness(row_store& store, const row& input) {
  return to_cell(in_view(store, input).inputs()[input.index].witness);
}

std::vector<relation> transaction_relations() {
  const std::vector<std::pair<std::string_view, std::string_view>> own{
      {"hash", "transaction_hash"}};
  return {
      {"inputs", "[input!]!", own},
      {"outputs", "[output!]!", own},
      {"block_inclusions", "[block_transaction!]!", own, "Stale blocks too: see `accepted_by`."},
      {"node_validations", "[node_transaction!]!", own, "The mempools that it is in now."},
      {"node_validation_timeline", "[node_transaction_history!]!", own,
       "The mempools it has left."},
      {"statuses", "[transaction_status!]!", own, "What has become of it, for each node."},
      {"double_spend_proofs", "[double_spend_proof!]!", own,
       "One for each node that has a proof against it, or against an unconfirmed ancestor."},
      {"authchains", "[authchain_view!]!", own, "The authchains that it is the base of."},
      {"input_outpoint_transactions",
       "[input!]!",
       {{"hash", "outpoint_transaction_hash"}},
       "Every stored input that names one of its outputs, accepted or not."},
      {"identity_output", "[output!]", own, "Output 0.", {{"output_index", 0}}},
      {"signing_output", "[output!]", own, "Output 1.", {{"output_index", 1}}},
      {"data_carrier_outputs",
       "[output!]",
       own,
       "Outputs with OP_RETURN or without value.",
       {{"is_data_carrier", 1}}},
  };
}

entity transaction_entity() {
  constexpr auto needs_sources = "Null for a coinbase, or if a source is not stored.";
  return {
      .name = "transaction",
      .description = "A transaction in a saved block or in some node's mempool.",
      .rows_max = 10000,
      .key = {"internal_id"},
      .columns = {{.name = "internal_id",
                   .read = read_transaction_id,
                   .description = "Rises in the order of saving, and lasts once it is mined."},
                  {"hash", scalar::bytea, read_transaction_hash},
                  {"version", scalar::bigint,
                   [](row_store&, const row& r) { return to_cell(view_of(r).version()); }},
                  {"locktime", scalar::bigint,
                   [](row_store&, const row& r) { return to_cell(view_of(r).locktime()); }},
                  {"size_bytes", scalar::bigint, read_size},
                  {.name = "weight",
                   .read = read_measure<weight_of>,
                   .description = "A byte of witness weighs 1, and any other 4."},
                  {.name = "virtual_size",
                   .read = read_measure<vbytes_of>,
                   .description = "A quarter of the weight, rounded up. Fee rates go by it."},
                  {"is_coinbase", scalar::boolean,
                   [](row_store&, const row& r) { return to_cell(view_of(r).is_coinbase()); }},
                  computed("encoded_hex", scalar::string, read_encoded,
                           "With the witnesses that a node in scope has."),
                  computed("witness_hash", scalar::bytea, read_measure<witness_hash>,
                           "The wtxid, which is `hash` if it has no witness."),
                  computed("input_count", scalar::bigint, read_total<&value_totals::inputs>),
                  computed("output_count", scalar::bigint, read_total<&value_totals::outputs>),
                  computed("output_value_satoshis", scalar::bigint,
                           read_total<&value_totals::created>),
                  computed("input_value_satoshis", scalar::bigint, read_input_total, needs_sources),
                  computed("fee_satoshis", scalar::bigint, read_fee,
                           "Null for a coinbase, if a source is not stored, or if some of it is "
                           "paid inside MWEB.")},
      .relations = transaction_relations(),
      .accesses =
          {{{"hash"}, 1, unsaved_blocks::matter_if_empty, find_by_txid<one_row>},
           {{"internal_id"}, 1, unsaved_blocks::never_matter, find_by_id},
           {{}, chain_transactions, unsaved_blocks::matter, find_all<one_row>, "internal_id"}},
  };
}

// Inputs.

/// The keys are the txid spent from, and perhaps the index.
bool find_spends(const lookup& asked, const row_visitor& visit) {
  const auto txid = hash_of(asked.keys[0]);
  if (!txid) return true;
  std::optional<std::uint32_t> index;
  if (asked.keys.size() > 1) {
    if (!std::in_range<std::uint32_t>(integer_of(asked.keys[1]))) return true;
    index = integer_of(asked.keys[1]);
  }
  return asked.store.each(
      [&] { return transaction_cursor::spending(asked.store.source(), *txid, index, {}); },
      [&](const auto& each) {
        return each_of(each, each->view.inputs_spending(*txid, index), visit);
      });
}

cell read_input_value(row_store& store, const row& input) {
  const auto& spent = input_of(input).previous;
  const auto source = store.sources().output(spent, input.transaction->id);
  if (!source && !spent.is_null()) store.depends_on_unsaved = true;
  return source ? source->value : cell{};
}

cell read_redeem_pattern(row_store&, const row& input) {
  const auto pattern = redeem_bytecode_pattern(input_of(input).unlocking_bytecode);
  return pattern ? *pattern : cell{};
}

entity input_entity() {
  constexpr auto if_empty = unsaved_blocks::matter_if_empty;
  return {
      .name = "input",
      .description = "An input of a transaction, a coinbase's included.",
      .key = {"transaction_internal_id", "input_index"},
      .columns = {id_column("transaction_internal_id", "transaction", read_transaction_id),
                  {"input_index", scalar::bigint, read_index},
                  {"outpoint_transaction_hash", scalar::bytea,
                   [](row_store&, const row& r) { return to_cell(input_of(r).previous.hash); }},
                  {"outpoint_index", scalar::bigint,
                   [](row_store&, const row& r) { return to_cell(input_of(r).previous.index); }},
                  {"sequence_number", scalar::bigint,
                   [](row_store&, const row& r) { return to_cell(input_of(r).sequence); }},
                  {"unlocking_bytecode", scalar::bytea,
                   [](row_store&, const row& r) {
                     return to_cell(input_of(r).unlocking_bytecode);
                   }},
                  computed("value_satoshis", scalar::bigint, read_input_value,
                           "Null if the output that it spends is not stored."),
                  computed("witness", scalar::witness, read_witness,
                           "The items of its witness, as a node in scope has them."),
                  computed("unlocking_bytecode_pattern", scalar::string,
                           [](row_store&, const row& r) -> cell {
                             return bytecode_pattern(input_of(r).unlocking_bytecode);
                           }),
                  computed("redeem_bytecode_pattern", scalar::string, read_redeem_pattern,
                           "The pattern of the last push."),
                  hidden("transaction_hash", scalar::bytea, read_transaction_hash),
                  hidden("is_accepted", scalar::boolean, read_is_accepted)},
      .relations = {{"transaction", "transaction!", {{"transaction_hash", "hash"}}},
                    {"outpoint",
                     "output",
                     {{"outpoint_transaction_hash", "transaction_hash"},
                      {"outpoint_index", "output_index"}},
                     "The output that it spends."},
                    {"outpoint_transaction",
                     "output",
                     {{"outpoint_transaction_hash", "transaction_hash"}},
                     "The first output of the transaction that it spends from."}},
      .accesses = {{{"transaction_hash", "input_index"}, 1, if_empty, find_by_txid<input_rows>},
                   {{"transaction_hash"}, 2, if_empty, find_by_txid<input_rows>},
                   {{"outpoint_transaction_hash", "outpoint_index"}, 1, if_empty, find_spends},
                   {{"outpoint_transaction_hash"}, 3, unsaved_blocks::matter, find_spends},
                   {{},
                    2 * chain_transactions,
                    unsaved_blocks::matter,
                    find_all<input_rows>,
                    "transaction_internal_id"}},
  };
}

// Outputs.

bool each_match_in(row_store& store, std::span<const query::transaction_id> copies,
                   const output_match& match, const row_visitor& visit) {
  held_memory memory{store};
  memory.add(copies.size() * (sizeof(query::transaction_id) + 2 * sizeof(hash256)));
  std::unordered_set<hash256> seen;
  return std::ranges::all_of(copies, [&](query::transaction_id id) {
    const hash256 txid = store.source().load(id).value().hash;
    if (!seen.insert(txid).second) return true;
    const shared_transaction payer = store.transaction(to_cell(txid));
    return each_of(payer, payer->view.outputs_matching(match), visit);
  });
}

bool find_matches(const lookup& asked, const row_visitor& visit) {
  const output_match match = asked.way.match(asked.keys);
  if (const auto payers =
          asked.only_unspent ? asked.store.scope().payers_of_unspent(match) : std::nullopt)
    return each_match_in(asked.store, *payers, match, visit);
  return asked.store.each(
      [&] { return transaction_cursor::paying(asked.store.source(), match); },
      [&](const auto& each) { return each_of(each, each->view.outputs_matching(match), visit); });
}

output_match match_script(std::span<const cell> keys) {
  return output_match::script(bytes_of(keys[0]));
}

output_match match_prefix(std::span<const cell> keys) {
  return output_match::prefix(bytes_of(keys[0]));
}

/// The keys are a category, and perhaps a commitment.
output_match match_token(std::span<const cell> keys) {
  const auto category = hash_of(keys[0]);
  // No locking bytecode sorts before the empty one.
  if (!category) return {.high = bytes{}};
  auto match = output_match::token(*category);
  if (keys.size() > 1) match.commitment = to_bytes(bytes_of(keys[1]));
  return match;
}

access by_match(std::vector<std::string_view> keys, double rows, decltype(access::match) match) {
  return {.keys = std::move(keys),
          .rows = rows,
          .find = find_matches,
          .by_prefix = match == match_prefix,
          .match = match};
}

template <cell (*read)(const token_view&), bool needs_nft>
cell read_token(row_store&, const row& output) {
  const auto token = script_of(output).token;
  return token && (token->capability || !needs_nft) ? read(*token) : cell{};
}

cell token_category(const token_view& token) { return to_cell(token.category); }
cell token_amount(const token_view& token) { return token.amount; }
cell nft_commitment(const token_view& token) { return to_cell(token.commitment); }
cell nft_capability_of(const token_view& token) { return to_cell(int(*token.capability)); }

cell read_is_data_carrier(row_store&, const row& output) {
  const auto script = script_of(output).locking_bytecode;
  return to_cell(output_of(output).value == 0 || (!script.empty() && script[0] == op_return));
}

cell read_is_unspent(row_store& store, const row& output) {
  return to_cell(
      store.scope().is_unspent(*output.transaction, static_cast<std::uint32_t>(output.index)));
}

cell read_is_pegout(row_store&, const row& output) {
  const auto index = static_cast<std::uint32_t>(output.index);
  return to_cell(query::kind_of_output(view_of(output), index) == query::coin_kind::pegout);
}

cell read_is_immature(row_store& store, const row& output) {
  return to_cell(
      store.scope().is_immature(*output.transaction, static_cast<std::uint32_t>(output.index)));
}

entity output_entity() {
  constexpr auto if_empty = unsaved_blocks::matter_if_empty;
  constexpr auto always = unsaved_blocks::matter;
  return {
      .name = "output",
      .description = "An output of a transaction.",
      .rows_max = 5000,
      .key = {"transaction_hash", "output_index"},
      .columns = {{"transaction_hash", scalar::bytea, read_transaction_hash},
                  {"output_index", scalar::bigint, read_index},
                  {"value_satoshis", scalar::bigint,
                   [](row_store&, const row& r) { return to_cell(output_of(r).value); }},
                  {"locking_bytecode", scalar::bytea,
                   [](row_store&, const row& r) { return to_cell(script_of(r).locking_bytecode); }},
                  nullable({"token_category", scalar::bytea, read_token<token_category, false>}),
                  nullable(
                      {"fungible_token_amount", scalar::bigint, read_token<token_amount, false>}),
                  nullable({"nonfungible_token_capability", scalar::capability,
                            read_token<nft_capability_of, true>}),
                  nullable({"nonfungible_token_commitment", scalar::bytea,
                            read_token<nft_commitment, true>}),
                  computed(
                      "locking_bytecode_pattern", scalar::string,
                      [](row_store&, const row& r) -> cell {
                        return bytecode_pattern(script_of(r).locking_bytecode);
                      },
                      "Hex of the opcodes, without the lengths and data of pushes."),
                  computed("is_pegout", scalar::boolean, read_is_pegout,
                           "It comes out of Litecoin's MWEB."),
                  computed(
                      "is_immature", scalar::boolean, read_is_immature,
                      "A coinbase's or a peg-out, which a node in scope lets nobody spend yet."),
                  hidden("is_data_carrier", scalar::boolean, read_is_data_carrier),
                  hidden("is_accepted", scalar::boolean, read_is_accepted),
                  hidden("is_unspent", scalar::boolean, read_is_unspent)},
      .relations = {{"transaction", "transaction!", {{"transaction_hash", "hash"}}},
                    {"spent_by",
                     "[input!]!",
                     {{"transaction_hash", "outpoint_transaction_hash"},
                      {"output_index", "outpoint_index"}},
                     "The inputs that spend it on the chain or in the mempool of a node in scope.",
                     {{"is_accepted", 1}}}},
      .accesses = {{{"transaction_hash", "output_index"}, 1, if_empty, find_by_txid<output_rows>},
                   {{"transaction_hash"}, 3, if_empty, find_by_txid<output_rows>},
                   by_match({"token_category", "nonfungible_token_commitment"}, 50, match_token),
                   by_match({"locking_bytecode"}, 200, match_script),
                   by_match({"token_category"}, 2000, match_token),
                   by_match({"locking_bytecode"}, 1000, match_prefix),
                   {{}, 3 * chain_transactions, always, find_all<output_rows>}},
  };
}

}  // namespace

void value_totals::add(const query::shared_view& transaction) {
  inputs += std::ssize(transaction.inputs());
  outputs += std::ssize(transaction.outputs());
  created.value += transaction.output_total().value;
}

bool each_transaction(const lookup& asked,
                      const std::function<bool(const shared_transaction&)>& visit) {
  transaction_cursor::options how;
  if (!is_null(asked.low)) how.ids.first = std::max<std::int64_t>(integer_of(asked.low), 0);
  if (!is_null(asked.high)) how.ids.last = std::max<std::int64_t>(integer_of(asked.high), -1);
  if (asked.descending) how.way = query::direction::backwards;
  asked.store.source().looked_at().add_transactions();
  return asked.store.each([&] { return transaction_cursor::all(asked.store.source(), how); },
                          visit);
}

std::vector<entity> transaction_entities() {
  return {transaction_entity(), input_entity(), output_entity()};
}

}  // namespace dovetail::graphql
