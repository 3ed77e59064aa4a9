#pragma once

#include <doctest/doctest.h>

#include "actors/block_buffer/block_buffer.hpp"
#include "tests/simulation/world/world.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::test {

/// A message as it was sent.
template <class Message>
struct seen {
  instant time{};
  actor_id from;
  actor_id to;
  Message body;
};

struct seen_request {
  instant time{};
  node_id node = 0;
  block_height height = 0;
  std::int64_t reserved = 0;
};

/// A simulated world that remembers every turn, with a chain to mine on for each of two networks.
struct watched_world : simulation::world {
  watched_world() {
    on_turn = [this](const trace_record& record) { records.push_back(record); };
  }

  simnode::miner cash{"bch-regtest", 1};
  simnode::miner lite{"ltc-regtest", 2};
  std::vector<trace_record> records;
  config::settings& settings = plan.settings;

  simnode::node& add_cash(const std::string& name, simnode::block_id tip) {
    return add_node(name, cash.tree(), tip);
  }
  simnode::node& add_lite(const std::string& name, simnode::block_id tip) {
    return add_node(name, lite.tree(), tip, "ltc-regtest");
  }
  simnode::block_id cash_chain(int blocks, simnode::fill amount = {}) {
    return cash.extend(simnode::genesis_id, blocks, amount);
  }
  simnode::block_id lite_chain(int blocks) { return lite.extend(simnode::genesis_id, blocks); }

  /// Fails the test unless the node's chain is saved within `limit`. Returns the time it took.
  duration sync(node_id id = 1, duration limit = 60s, block_height floor = 0) {
    const instant began = now();
    REQUIRE(run_until([&] { return synced(id, floor); }, limit));
    return now() - began;
  }
  duration start_and_sync(node_id id = 1) {
    start();
    return sync(id);
  }
  void await_saved(node_id id, std::int64_t blocks) {
    REQUIRE(run_until([&] { return progress(id).saved.count() >= blocks; }));
  }

  const buffer_status& buffer() const {
    return static_cast<const block_buffer*>(logic(to::block_buffer))->status();
  }
  nlohmann::json state_of(actor_id who) const { return logic(who)->state(); }
  nlohmann::json gaps(node_id id = 1) const {
    return state_of(to::monitor)["nodes"][id - 1]["gaps"];
  }

  template <class Message>
  std::vector<seen<Message>> sent(std::optional<actor_id> by = {}) const {
    std::vector<seen<Message>> found;
    for (const auto& record : records) {
      for (const auto& out : record.sent) {
        const auto* body = out.body.as<Message>();
        if (body != nullptr && (!by || record.actor == *by)) {
          found.push_back({record.time, record.actor, out.to, *body});
        }
      }
    }
    return found;
  }

  /// Block requests in order, to one node or to all.
  std::vector<seen_request> requests(node_id node = 0) const {
    std::vector<seen_request> found;
    for (const auto& batch : sent<msg::request_blocks>()) {
      if (node != 0 && batch.to.index != node) continue;
      for (const auto& request : batch.body.requests) {
        found.push_back({batch.time, batch.to.index, request.block.height, request.reserved});
      }
    }
    return found;
  }

  /// The windows that a scanner has asked the store about.
  std::vector<height_range> windows(actor_id scanner) const {
    std::vector<height_range> found;
    for (const auto& question : sent<msg::find_missing>(scanner)) {
      for (const auto& window : question.body.windows) found.push_back(window.heights);
    }
    return found;
  }
};

inline nlohmann::json one_gap(block_height first, block_height last, gap_reason reason) {
  return to_json(std::vector<gap>{{first, last, reason}});
}

}  // namespace dovetail::test
