// Whole headers, proofs over the chain, and damage to a node's chain.

#include "storage/read/headers.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "fixtures.hpp"
#include "messages/chain/merkle.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/maintenance/verify.hpp"
#include "storage/upgrade/rewriting/chain_upgrade.hpp"
#include "test_disk.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {
namespace {

using header_chain = std::vector<block_header>;

header_chain lengthened(header_chain chain, std::size_t length, std::uint32_t tag) {
  while (chain.size() < length) {
    const auto height = static_cast<std::uint32_t>(chain.size());
    chain.push_back(
        {2, chain.empty() ? hash256{} : chain.back().hash(), coin(height).hash, height, 7, tag});
  }
  return chain;
}

std::vector<hash256> hashes_from(const header_chain& chain, block_height first) {
  std::vector<hash256> hashes;
  for (const block_header& header : std::span{chain}.subspan(first))
    hashes.push_back(header.hash());
  return hashes;
}

header_chain part_of(const header_chain& chain, height_range heights) {
  return {chain.begin() + heights.first, chain.begin() + (heights.last + 1)};
}

/// Moves a node to `chain`, and brings the headers at `whole`.
chain_change change_to(node_id node, const header_chain& chain, block_height fork,
                       height_range whole) {
  const header_run run{whole.first, std::make_shared<const header_chain>(part_of(chain, whole))};
  return {node,
          fork,
          hashes_from(chain, fork + 1),
          -1,
          {std::make_shared<const std::vector<header_run>>(1, run)}};
}

void check_proof(query::reader& source, node_id node, const std::vector<hash256>& hashes,
                 block_height height, block_height checkpoint) {
  INFO(height, " under ", checkpoint);
  const auto proof = query::prove_header(source, node, height, checkpoint);
  hash256 climbed = hashes[height];
  for (const hash256& sibling : proof.branch) {
    climbed = height % 2 == 0 ? sha256d({climbed.data, sibling.data})
                              : sha256d({sibling.data, climbed.data});
    height /= 2;
  }
  REQUIRE((climbed == proof.root));
  REQUIRE((proof.root == merkle_root({hashes.begin(), hashes.begin() + checkpoint + 1})));
}

struct header_store {
  storage::writer store{":memory:"};
  storage::database& db = store.connection();
  query::reader source{db};
  node_id a = store.register_node("a", "net");
  node_id b = store.register_node("b", "net");
};

TEST_CASE_FIXTURE(header_store,
                  "headers and their proofs follow each node through reorganisations") {
  std::mt19937 random{11};
  const auto below = [&](std::size_t bound) { return static_cast<block_height>(random() % bound); };
  std::map<node_id, header_chain> chains;
  for (std::uint32_t round = 0; round < 24; ++round) {
    CAPTURE(round);
    const node_id node = round % 2 == 0 ? a : b;
    header_chain& chain = chains[node];
    // A node may go on from the other's chain, whose headers then do not come again.
    const header_chain& base = below(3) == 0 ? chains[a + b - node] : chain;
    const block_height kept =
        std::max(static_cast<block_height>(base.size()) - below(3) * below(300), 0);
    const header_chain next =
        lengthened(part_of(base, {0, kept - 1}), kept + 1 + below(3) * below(700), round);
    const auto fork =
        static_cast<block_height>(std::ranges::mismatch(chain, next).in1 - chain.begin()) - 1;
    const auto tip = static_cast<block_height>(next.size()) - 1;
    store.commit({.chains = {change_to(node, next, fork, {std::max(kept - below(3), 0), tip})}},
                 noon);
    chain = next;

    REQUIRE_FALSE(store.progress()[node - 1].header_wanted.has_value());
    REQUIRE((query::headers_of(source, node, {-3, INT32_MAX}) == chain));
    const block_height first = below(chain.size());
    const height_range some{first, std::min(tip, first + below(400))};
    REQUIRE((query::headers_of(source, node, some) == part_of(chain, some)));
    check_proof(source, node, hashes_from(chain, 0), some.first, some.last);
  }
  CHECK(chains[a].size() > 2048);
  CHECK(damage(db) == "");
}

TEST_CASE_FIXTURE(header_store,
                  "a proof is right at every edge of the tree, with or without stored roots") {
  const header_chain chain = lengthened({}, 3100, 0);
  const auto hashes = hashes_from(chain, 0);
  store.commit({.chains = {{a, -1, hashes}}}, noon);
  SUBCASE("with") { CHECK(rows(db, "SELECT count(*) FROM header_root") == "3"); }
  SUBCASE("without") { db.execute("DELETE FROM header_root"); }
  for (const block_height checkpoint : {0, 1, 2, 1023, 1024, 2048, 3071, 3099}) {
    for (const block_height height : {0, checkpoint / 2, checkpoint})
      check_proof(source, a, hashes, height, checkpoint);
  }
  CHECK_THROWS_AS(query::prove_header(source, a, 5, 4), query::bad_question);
  CHECK_THROWS_AS(query::prove_header(source, a, 5, 3100), query::bad_question);
}

TEST_CASE_FIXTURE(header_store,
                  "the store asks for the lowest header that it lacks, and for genesis last") {
  const header_chain chain = lengthened({}, 500, 0);
  const auto wanted_after = [&](block_height fork, height_range whole) {
    store.commit({.chains = {change_to(a, chain, fork, whole)}}, noon);
    while (storage::chain_upgrade_is_due(db)) storage::chain_upgrade_step(db, 100);
    store.commit({.chains = {{a, 499}}}, noon);
    return store.progress()[0].header_wanted.value_or(-1);
  };
  CHECK(wanted_after(-1, {300, 499}) == 1);
  CHECK_THROWS_AS(query::headers_of(source, a, {299, 300}), query::not_found);
  CHECK(wanted_after(499, {1, 200}) == 201);
  CHECK(wanted_after(499, {201, 310}) == 0);
  CHECK(wanted_after(499, {0, 0}) == -1);
  CHECK((query::headers_of(source, a, {0, 499}) == chain));
}

TEST_CASE("a file of format 1 gives the headers of its blocks, and keeps them once upgraded") {
  const scratch_directory folder;
  std::filesystem::copy_file("tests/stores/format1.store", folder / "s.db");
  const auto headers = [&] {
    query::reader source{folder / "s.db"};
    std::vector<header_chain> all;
    for (const auto& node : source.nodes()) {
      all.push_back(query::headers_of(source, node.id, {0, INT32_MAX}));
      const auto hashes = hashes_from(all.back(), 0);
      REQUIRE((hashes.back() == node.chain.tip.hash));
      check_proof(source, node.id, hashes, 1, node.chain.tip.height);
    }
    return all;
  };
  const auto before = headers();
  storage::writer store{folder / "s.db"};
  storage::database& db = store.connection();
  while (storage::chain_upgrade_is_due(db)) {
    storage::chain_upgrade_step(db, 40);
    REQUIRE(damage(db) == "");
  }
  CHECK(rows(db, "SELECT DISTINCT length(hashes) % 32 FROM header_page") == "4");
  CHECK(rows(db, "SELECT count(checksum) FROM node_chain") == "2");
  db.execute("DELETE FROM block");
  CHECK((headers() == before));
}

/// Two nodes on rival branches, one of them with a gap, and headers that run on past the blocks.
struct damaged_chains {
  damaged_chains() {
    for (const test_block& each : chain) headers.push_back(each.contents.header);
    headers = lengthened(headers, 1100, 0);
    storage::writer store{sound};
    sync(store);
  }

  void sync(storage::writer& store) const {
    const node_id a = store.register_node("a", "net");
    const node_id b = store.register_node("b", "net");
    store.commit({.chains = {change_to(a, headers, -1, {0, 1099}), follow(b, rival)},
                  .blocks = blocks_of(rival)},
                 noon);
    store.commit({.blocks = {chain[3].ready, chain[5].ready}}, noon);
  }

  static std::string chain_answers(const std::filesystem::path& file) {
    query::reader source{file};
    const query::reader::snapshot current{source};
    std::string text;
    for (const auto& node : source.nodes()) {
      const block_height tip = node.chain.tip.height;
      text += fmt::format(
          "{} {} {} {} {} {}\n", node.name, tip, node.chain.tip.hash.hex(),
          to_string(node.chain.saved), query::prove_header(source, node.id, 0, tip).root.hex(),
          merkle_root(hashes_from(query::headers_of(source, node.id, {0, tip}), 0)).hex());
      for (block_height height = 0; height < 7; ++height) {
        for (const storage::block_id rank : {1, 2}) {
          text += source.accepts_block(node.id, storage::block_id_floor(height) + rank) ? '+' : '-';
        }
        for (const auto way : {query::direction::forwards, query::direction::backwards}) {
          text += fmt::format(" {} ", source.nearest_link(node.id, height, way).value_or(0));
        }
      }
    }
    return text;
  }

  const test_disk without_waiting_for_syncs;
  scratch_directory folder;
  std::filesystem::path sound = folder / "sound.db";
  branch chain = grown({}, 6, 0);
  branch rival = grown(cut(chain, 3), 6, 0, 1);
  header_chain headers;
};

TEST_CASE_FIXTURE(damaged_chains,
                  "damage to a chain is never read as an answer, and repair mends it") {
  const auto flip = [](const char* table, const char* column, int bit, const char* where) {
    return fmt::format("UPDATE {0} SET {1} = ({1} | {2}) - ({1} & {2}) WHERE {3}", table, column,
                       1 << bit, where);
  };
  const auto spoil = [](const char* table, const char* column, const char* where) {
    return fmt::format(
        "UPDATE {0} SET {1} = CAST(substr({1}, 1, 20) || 'x' || substr({1}, 22) AS BLOB) WHERE {2}",
        table, column, where);
  };
  const char* a = "node_internal_id = 1";
  const char* link = "node_internal_id = 1 AND block_internal_id = 5000002";
  const std::string expected = chain_answers(sound);
  for (const std::string& sql : {
           flip("node_block", "block_internal_id", 0, link),
           flip("node_block", "block_internal_id", 20, link),
           flip("node_block", "node_internal_id", 1, link),
           fmt::format("UPDATE node_block SET block_internal_id = 5000001 WHERE {}", link),
           flip("saved_range", "first_height", 0, "first_height = 5"),
           flip("saved_range", "last_height", 1, "last_height = 3"),
           flip("saved_range", "node_internal_id", 2, "first_height = 5"),
           flip("node_chain", "tip_height", 3, a),
           flip("node_chain", "tip_height", 20, a),
           flip("node_chain", "heads_from", 9, a),
           flip("node_chain", "pruned_below", 2, a),
           flip("node_chain", "checksum", 2, a),
           flip("node_chain", "whole_below", 12, a),
           flip("node_chain", "node_internal_id", 2, a),
           spoil("node_chain", "tip_hash", a),
           spoil("header_page", "hashes", "id = (1 << 32) + 1"),
           flip("header_page", "id", 3, "id = (1 << 32) + 4"),
           spoil("header_run", "data", "id = 2 << 32"),
           spoil("header_root", "data", "true"),
       }) {
    CAPTURE(sql);
    const auto file = folder / "damaged.db";
    std::filesystem::copy_file(sound, file, std::filesystem::copy_options::overwrite_existing);
    storage::writer{file}.connection().execute(sql);
    std::string answered;
    const auto fault = fault_of([&] { answered = chain_answers(file); });
    CHECK((fault == storage::fault::damaged || answered == expected));
    CHECK_FALSE(storage::repair(file).sound());
    storage::writer store{file};
    CHECK(damage(store.connection()) == "");
    sync(store);
    CHECK(chain_answers(file) == expected);
  }
}

}  // namespace
}  // namespace dovetail::test
