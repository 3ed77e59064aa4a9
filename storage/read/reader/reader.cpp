#include "storage/read/reader/reader.hpp"

#include <algorithm>

#include "config/networks.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/read/reader/reader_state.hpp"

namespace dovetail::query {
namespace {

/// Whether a copy may be of a network whose nodes pass `test`. A stored block or transaction names
/// no network, so in a store of several the nodes that hold it decide.
template <class Test>
bool may_be_where(reader& source, const std::vector<stored_node>& nodes, transaction_id id,
                  const transaction_view& transaction, const Test& test) {
  if (std::ranges::all_of(nodes, test)) return true;
  if (std::ranges::none_of(nodes, test)) return false;
  const auto block = source.place_of(id);
  const hash256 txid = block ? hash256{} : transaction.txid();
  bool is_held = false;
  for (const stored_node& node : nodes) {
    if (!(block ? source.accepts_block(node.id, block->id) : source.in_mempool(node.id, txid)))
      continue;
    if (test(node)) return true;
    is_held = true;
  }
  return !is_held;
}

bool may_hold_tokens(reader& source, const std::vector<stored_node>& nodes, transaction_id id,
                     const transaction_view& transaction) {
  const auto block = source.place_of(id);
  return may_be_where(source, nodes, id, transaction, [&](const stored_node& node) {
    return node.first_token_height && (!block || block->height >= *node.first_token_height);
  });
}

/// Returns whether the visitor wants more.
bool scan_mined(storage::block_reader& blocks, transaction_range ids, direction way,
                const copy_visitor& visit) {
  const bool up = way == direction::forwards;
  while (ids.first <= ids.last) {
    const auto block = up ? blocks.at_or_after(ids.first) : blocks.at_or_before(ids.last);
    if (!block) break;
    const transaction_range part{std::max(ids.first, block->first_transaction),
                                 std::min(ids.last, block->last_transaction())};
    for (transaction_id step = 0; step <= part.last - part.first; ++step) {
      const transaction_id id = up ? part.first + step : part.last - step;
      if (!visit(id, blocks.transaction(*block, id))) return false;
    }
    ids = up ? transaction_range{block->last_transaction() + 1, ids.last}
             : transaction_range{ids.first, block->first_transaction - 1};
  }
  return true;
}

}  // namespace

reader::reader(const std::filesystem::path& file) : state_{std::make_unique<state>(file)} {}
reader::reader(storage::database& connection) : state_{std::make_unique<state>(connection)} {}
reader::~reader() = default;

storage::database& reader::connection() { return state_->connection; }

reader::snapshot::snapshot(reader& source) : source_{source} {
  state& shared = *source_.state_;
  if (shared.snapshots == 0) {
    shared.open.emplace(shared.connection);
    ++shared.snapshot_number;
  }
  ++shared.snapshots;
}

reader::snapshot::~snapshot() {
  if (--source_.state_->snapshots == 0) source_.state_->open.reset();
}

void reader::limit_candidates(std::size_t most) {
  state_->now().candidates_allowed = std::min(most, candidates_max);
  state_->now().index.limit(state_->now().candidates_allowed);
}

interest& reader::looked_at() { return state_->now().looked_at; }

const std::vector<stored_node>& reader::state::nodes() {
  auto& known = now().nodes;
  if (known) return *known;
  std::vector<stored_node> all;
  std::vector<node_facts> facts;
  for (node_progress& chain : storage::read_progress(connection)) {
    auto row = connection.query("SELECT name, network FROM node WHERE internal_id = ?", chain.node);
    if (!row.step()) connection.damaged("a chain has no node");
    facts.push_back({std::string{row.text(1)}, chain.tip.height, chain.followed, chain.condition,
                     chain.has_caught_up});
    auto& node = all.emplace_back(
        stored_node{chain.node, std::string{row.text(0)}, facts.back().network, std::move(chain)});
    if (const auto net = storage::read_network(connection, node.network)) {
      node.first_token_height = config::first_token_height(*net);
      node.family = net->family;
    }
  }
  const wall_time time = std::chrono::system_clock::now();
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i].standing = judge_standing(facts[i], facts, time);
  return known.emplace(std::move(all));
}

std::vector<stored_node> reader::nodes() {
  const snapshot current{*this};
  return state_->nodes();
}

void reader::rule_out_false_tokens(transaction_id id, transaction_view& transaction) {
  const auto has_prefix = [](const output_view& output) { return may_have_token(output.script); };
  if (std::ranges::any_of(transaction.outputs(), has_prefix) &&
      !may_hold_tokens(*this, state_->nodes(), id, transaction)) {
    transaction.rule_out_tokens();
  }
}

bool reader::may_be_litecoin(transaction_id id, const transaction_view& transaction) {
  return may_be_where(*this, state_->nodes(), id, transaction,
                      [](const stored_node& node) { return node.family == chain_family::ltc; });
}

transaction_copy reader::state::copy_from(reader& source, transaction_id id, byte_view raw) {
  shared_view view{raw,
                   [&](transaction_view& parsed) { source.rule_out_false_tokens(id, parsed); }};
  transaction_copy copy{id, view.whole().txid(), view.shared_raw(), std::move(view)};
  if (copy.view.is_wide()) kept.add({copy, snapshot_number});
  return copy;
}

// No id is ever given to other bytes, so a copy from an earlier snapshot is right if it is still
// stored, and if its token prefixes still mean the same.
kept_copy* reader::kept(transaction_id id) {
  kept_copy* known = state_->kept.find(id);
  if (known == nullptr || known->snapshot == state_->snapshot_number) return known;
  const shared_view& view = known->copy.view;
  const bool is_stored =
      known->copy.mined() ? place_of(id).has_value() : state_->mempool_id(known->copy.hash) == id;
  if (!is_stored ||
      (view.has_token_prefix() && view.outputs().front().may_hold_tokens !=
                                      may_hold_tokens(*this, state_->nodes(), id, view))) {
    state_->kept.erase(id);
    return nullptr;
  }
  known->snapshot = state_->snapshot_number;
  known->lacks_source = false;
  if (known->parents.is_assumed) known->parents = {};
  return known;
}

std::optional<network> reader::network_named(const std::string& name,
                                             std::span<const network> known) {
  if (auto stored = storage::read_network(connection(), name)) return stored;
  const auto found = std::ranges::find(known, name, &network::name);
  return found == known.end() ? std::nullopt : std::optional{*found};
}

std::optional<transaction_copy> reader::load(transaction_id id) {
  if (id >= first_mempool_id) return first_in({id, id}, direction::forwards);
  if (const auto* known = kept(id)) return known->copy;
  auto& blocks = state_->now().blocks;
  const auto holder = blocks.locate(id);
  if (!holder) return {};
  return state_->copy_from(*this, id, blocks.transaction(*holder, id));
}

std::optional<transaction_copy> reader::first_in(transaction_range ids, direction way) {
  if (ids.first > ids.last) return {};
  if (const auto* known = kept(way == direction::forwards ? ids.first : ids.last)) {
    return known->copy;
  }
  std::optional<transaction_copy> found;
  scan(ids, way, [&](transaction_id id, byte_view raw) {
    const kept_copy* known = kept(id);
    found = known != nullptr ? known->copy : state_->copy_from(*this, id, raw);
    return false;
  });
  return found;
}

void reader::scan(transaction_range ids, direction way, const copy_visitor& visit) {
  const transaction_range mined{ids.first, std::min(ids.last, first_mempool_id - 1)};
  auto& blocks = state_->now().scanned_blocks;
  if (way == direction::backwards && !state_->scan_mempool(ids, way, visit)) return;
  if (!scan_mined(blocks, mined, way, visit)) return;
  if (way == direction::forwards) state_->scan_mempool(ids, way, visit);
}

}  // namespace dovetail::query
