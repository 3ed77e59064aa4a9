#include "storage/follow/served_chain.hpp"

#include <fmt/format.h>

namespace dovetail {
namespace {

/// Bounds the memory of one script's look-ups while it has no account in the ledger.
constexpr std::size_t script_candidates_max = 2'000'000;

read_failure unavailable(const std::string& why) {
  return read_failure{read_failure::cause::unavailable, why};
}

/// A node that is no longer followed has lost its mempool, so it would deny pending payments.
query::stored_node followed_node(query::reader& source, node_id id) {
  auto nodes = source.nodes();
  const auto found = std::ranges::find(nodes, id, &query::stored_node::id);
  if (found == nodes.end() || !found->standing.followed)
    throw unavailable("the server has no node");
  return std::move(*found);
}

}  // namespace

served_chain::served_chain(query::reader& source, const serving_terms& terms,
                           const query::deadline& limit)
    : snapshot_{source},
      terms_{terms},
      limit_{limit},
      view_{source, followed_node(source, terms.node)},
      sources_{source} {
  source.limit_candidates(script_candidates_max);
  // Subscriptions here go by script, so no key need be noted.
  source.looked_at().add_transactions();
  const node_progress& chain = view_.node().chain;
  state_ = {chain.tip, chain.complete(terms.scan.floor_under(chain.tip.height)), chain.complete(),
            view_.node().standing.is_syncing()};
}

void served_chain::need_headers() const {
  if (state_.tip.height >= 0) return;
  if (terms_.may_wait) throw read_failure{read_failure::cause::awaits_blocks};
  throw unavailable("the server has had no headers from its node yet");
}

void served_chain::need_transactions() const {
  if (!state_.is_caught_up && terms_.may_wait)
    throw read_failure{read_failure::cause::awaits_blocks};
  need_headers();
}

void served_chain::need_history() const {
  need_transactions();
  need_every_block();
}

void served_chain::need_every_block() const {
  if (!state_.is_conclusive() && !terms_.allow_partial) throw incomplete();
}

void served_chain::need_synced_node() const {
  if (state_.is_syncing) need_every_block();
}

std::int64_t served_chain::fee_of(const query::transaction_copy& child) {
  constexpr std::size_t parents_named_max = 100;
  if (const auto fee = sources_.transparent_fee(child.view, child.id)) return *fee;
  need_every_block();
  if (!state_.is_whole) return 0;
  parents_missing missing;
  for (const input_view& input : child.view.inputs()) {
    if (missing.txids.size() < parents_named_max && !sources_.output(input.previous))
      missing.txids.push_back(input.previous.hash);
  }
  throw parents_missing{std::move(missing)};
}

std::optional<query::stored_block> served_chain::block_at(block_height height) const {
  if (height > state_.tip.height) return {};
  if (!view_.node().chain.saved.contains(height)) throw incomplete();
  return source().nearest_block(terms_.node, height, query::direction::forwards);
}

read_failure served_chain::incomplete() const {
  if (state_.is_syncing) {
    const std::string standing = to_string(view_.node().standing);
    return unavailable("history is incomplete: the server's node is still syncing" +
                       (standing.empty() ? "" : fmt::format(" ({})", standing)));
  }
  const std::int64_t saved = view_.node().chain.saved.count();
  const std::int64_t all = std::int64_t{state_.tip.height} + 1;
  return unavailable(fmt::format(
      "history is incomplete: {} of {} blocks are saved ({}%){}", saved, all, 100 * saved / all,
      state_.is_caught_up ? ", and the server is set to keep no more" : ""));
}

}  // namespace dovetail
