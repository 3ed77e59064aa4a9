#include "tools/simnode/node.hpp"

#include <doctest/doctest.h>

#include "messages/p2p/frame.hpp"
#include "messages/p2p/payloads.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::simnode {
namespace {

using namespace std::chrono_literals;
using commands = std::vector<std::string>;

/// A peer that has shaken hands with a node of 2,100 blocks.
struct conversation {
  miner chain{"bch-regtest"};
  block_id tip = chain.extend(chain.extend(genesis_id, 2097), 3, {.transactions = 4});
  node core{network_named("bch-regtest"), chain.tree(), tip};
  session_id id = core.connect();
  time_point now{};
  bytes unread;
  std::vector<bytes> payloads;

  conversation() {
    say("version", p2p::encode_version({}));
    say("verack");
    REQUIRE(hear() == commands{"version", "verack", "sendheaders", "sendcmpct", "ping"});
  }

  void say(std::string_view command, byte_view payload = {}) {
    core.receive(id, p2p::encode_frame(core.chain_network().magic, command, payload), now);
  }

  void ask_for(const std::vector<block_id>& blocks) {
    std::vector<p2p::inventory> items;
    items.reserve(blocks.size());
    for (const auto block : blocks) items.push_back({p2p::inv_type::block, chain[block].hash});
    say("getdata", p2p::encode_inventory(items));
    say("ping", p2p::encode_ping(1));
  }

  /// Lets time pass until the node has nothing more to say.
  commands hear() {
    while (const auto due = core.next_due(id)) {
      now = std::max(now, *due);
      core.read(id, now, unread, 1000);
    }
    commands heard;
    payloads.clear();
    for (byte_reader stream{unread}; !stream.empty();) {
      const auto header = p2p::parse_frame_header(stream.take(p2p::frame_header_bytes));
      payloads.push_back(to_bytes(stream.take(header.payload_bytes)));
      CHECK(p2p::checksum(payloads.back()) == header.checksum);
      heard.push_back(header.command);
    }
    unread.clear();
    return heard;
  }

  std::vector<block_header> headers_after(const hash256& known) {
    say("getheaders", p2p::encode_getheaders({{known}, {}}));
    REQUIRE(hear() == commands{"headers"});
    return p2p::decode_headers(payloads[0]);
  }
};

}  // namespace

TEST_CASE_FIXTURE(conversation, "headers follow the locator, 2,000 at most") {
  const auto from_nowhere = headers_after(hash256{{1}});
  CHECK(from_nowhere.size() == 2000);
  CHECK(from_nowhere.front().hash() == chain[1].hash);
  CHECK(headers_after(chain[2000].hash).size() == 100);
  CHECK(headers_after(chain[tip].hash).empty());
}

TEST_CASE_FIXTURE(conversation, "a rewind is silent and looks like being in sync") {
  core.rewind(tip - 2);
  CHECK(hear().empty());
  CHECK(headers_after(chain[tip].hash).empty());
  ask_for({tip});
  CHECK(hear() == commands{"pong"});
}

TEST_CASE_FIXTURE(conversation, "a new tip is announced by inv, or by headers once asked for") {
  core.set_tip(chain.extend(tip, 3));
  CHECK(hear() == commands{"inv"});
  say("sendheaders");
  headers_after(chain[tip].hash);
  core.set_tip(chain.extend(tip - 1, 2));
  CHECK(hear() == commands{"headers"});
  // The block that has just left the chain is still served.
  ask_for({tip});
  CHECK(hear() == commands{"block", "pong"});
}

TEST_CASE_FIXTURE(conversation, "blocks come in order, and a withheld one is passed over") {
  core.acts.withheld = {5};
  ask_for({tip, 5, 7});
  REQUIRE(hear() == commands{"block", "block", "pong"});
  CHECK(payloads[0] == chain[tip].copy());
  CHECK(payloads[1] == chain[7].copy());
  CHECK(core.log.requested.size() == 3);
  CHECK(core.log.served.size() == 2);
}

TEST_CASE_FIXTURE(conversation, "latency, search time and bandwidth add up") {
  core.acts = {.latency = 50ms, .bytes_per_second = 1000, .block_interval = 1s};
  ask_for({tip, 1});
  hear();
  const auto sent = chain[tip].raw.size() + chain[1].raw.size() + 8 + 3 * p2p::frame_header_bytes;
  CHECK(std::chrono::round<std::chrono::milliseconds>(now.time_since_epoch()).count() ==
        50 + 2000 + sent);
}

TEST_CASE_FIXTURE(conversation, "a hung node holds back all later answers until it resumes") {
  core.acts = {.block_interval = 1s, .hang_after_blocks = 1};
  ask_for({1, 2, 3});
  CHECK(hear() == commands{"block"});
  now += 1min;
  core.acts.hang_after_blocks.reset();
  CHECK(hear() == commands{"block", "block", "pong"});
  CHECK(now == time_point{63s});
}

TEST_CASE_FIXTURE(conversation, "a pruned node hangs up on a request 291 blocks deep") {
  core.acts.pruned = true;
  ask_for({tip - 290, tip - 291, tip});
  CHECK(hear() == commands{"block"});
  CHECK(core.closed(id));
  CHECK(core.log.forbidden.size() == 1);
}

TEST_CASE_FIXTURE(conversation, "a mempool request needs the bloom service or permission") {
  core.pool().add(chain.loose_payments(tip, 1).front());
  core.acts.relay_delay = 5s;
  say("mempool");
  say("ping", p2p::encode_ping(1));
  CHECK(hear() == commands{"pong", "inv"});
  core.acts.bloom_service = false;
  say("mempool");
  CHECK(hear().empty());
  CHECK(core.closed(id));
}

TEST_CASE_FIXTURE(conversation, "transactions leave the mempool by replacement or by mining") {
  const auto parent = chain.loose_payments(tip, 1).front();
  const raw_transaction child =
      transaction{.inputs = {{{parent.txid, 0}}}, .outputs = {{1, address_script(1)}}};
  core.add_transactions({child, parent});
  CHECK(core.pool().txids() == std::vector{child.txid, parent.txid});

  const auto rival = chain.replacement(parent);
  say("tx", rival.raw);
  CHECK(core.pool().txids() == std::vector{rival.txid});
  core.set_tip(chain.extend_with(tip, {parent}));
  CHECK(core.pool().size() == 0);

  core.acts.readmits_transactions = true;
  core.rewind(tip);
  CHECK(core.pool().txids() == std::vector{parent.txid});
}

TEST_CASE_FIXTURE(conversation, "spoiled blocks keep their hash and fail their check") {
  for (const auto kind :
       {fault::bad_merkle_root, fault::oversized_count, fault::repeated_transactions}) {
    core.acts.misbehaves = kind;
    ask_for({tip});
    REQUIRE(hear() == commands{"block", "pong"});
    CHECK(block_hash(payloads[0]) == chain[tip].hash);
    CHECK_THROWS_AS(check_block(payloads[0]), decode_error);
  }
}

}  // namespace dovetail::simnode
