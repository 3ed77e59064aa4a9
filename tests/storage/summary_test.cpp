#include <doctest/doctest.h>

#include "fixtures.hpp"
#include "messages/interest.hpp"

using namespace dovetail;
using namespace dovetail::storage;
using namespace dovetail::test;

namespace {

struct summarised_store {
  summarised_store() { commit({.chains = {follow(node, chain)}, .blocks = blocks_of(chain)}); }

  msg::commit_summary commit(const write_batch& batch) {
    store.commit(batch, noon);
    return store.take_summary();
  }

  writer store{":memory:", {.keep_blocks = 50, .detailed_summaries = true}};
  node_id node = store.register_node("a", "net");
  branch chain = grown({}, 5);
};

std::vector<std::pair<hash256, msg::mempool_move>> moves_in(const msg::commit_summary& summary) {
  std::vector<std::pair<hash256, msg::mempool_move>> moves;
  for (const auto& event : summary.nodes.at(0).mempool) moves.emplace_back(event.txid, event.move);
  return moves;
}

}  // namespace

TEST_CASE_FIXTURE(summarised_store, "a summary has the heights linked, unlinked and pruned") {
  CHECK(commit({}).empty());
  const branch rival = grown(cut(chain, 3), 6, 2, 1);
  const auto headers = commit({.chains = {follow(node, rival, 2)}});
  CHECK(to_string(headers.nodes.at(0).unlinked) == "3-4");
  CHECK(headers.nodes[0].tip_hash == rival.back().hash);
  CHECK_FALSE(headers.nodes[0].tip_readable);

  const auto blocks = commit({.blocks = blocks_of(rival, {3, 5})});
  CHECK(to_string(blocks.nodes.at(0).linked) == "3-5");
  CHECK(blocks.nodes[0].tip_readable);
  CHECK(blocks.blocks.size() == 3);

  const branch longer = grown(rival, 52);
  const auto many =
      commit({.chains = {follow(node, longer, 5)}, .blocks = blocks_of(longer, {6, 51})});
  CHECK(many.much_changed);
  CHECK(many.blocks.empty());
  CHECK(to_string(many.nodes.at(0).linked) == "6-51");
  settle(store);
  CHECK(to_string(store.take_summary().nodes.at(0).pruned) == "0-1");
}

TEST_CASE_FIXTURE(summarised_store, "a summary says why each transaction left the mempool") {
  using enum msg::mempool_move;
  const auto kept = payment({coin(901)});
  const auto beaten = payment({coin(902)});
  const auto dropped = payment({coin(903)});
  const auto arrivals =
      commit({.mempools = {{node, {offer(kept), offer(beaten), offer(dropped)}}}});
  CHECK((moves_in(arrivals) == decltype(moves_in({})){{kept.txid(), entered},
                                                      {beaten.txid(), entered},
                                                      {dropped.txid(), entered}}));

  grow(chain, {kept, payment({coin(902)}, 1)});
  const auto departures = commit({.chains = {follow(node, chain, 4)},
                                  .blocks = blocks_of(chain, {5, 5}),
                                  .mempools = {{node, {}, {dropped.txid()}}}});
  CHECK(std::ranges::is_permutation(
      moves_in(departures),
      decltype(moves_in({})){
          {kept.txid(), mined}, {beaten.txid(), replaced}, {dropped.txid(), evicted}}));

  const commit_effect effect = effect_of(departures);
  for (const auto& [hash, affected] :
       {std::pair{coin(903).hash, true}, {beaten.txid(), true}, {coin(904).hash, false}}) {
    CHECK(interest{.keys = {key_of_hash(hash)}}.affected_by(effect) == affected);
  }
}
