#include <fmt/format.h>

#include <fstream>
#include <random>

#include "tests/end_to_end/scene.hpp"

namespace dovetail::test::one_copy {
namespace {

using nlohmann::json;
namespace fs = std::filesystem;

constexpr std::int64_t node_file_bytes = 128 << 20;

std::int64_t bytes_under(const fs::path& folder) {
  std::int64_t total = 0;
  std::error_code deleted_meanwhile;
  for (const auto& file : fs::directory_iterator{folder}) {
    const auto size =
        file.is_regular_file(deleted_meanwhile) ? file.file_size(deleted_meanwhile) : 0;
    if (!deleted_meanwhile) total += static_cast<std::int64_t>(size);
  }
  return total;
}

/// A node with `prune=1`, and Dovetail with `prune_behind` beside it.
struct pair_of_copies : scene {
  explicit pair_of_copies(const rig::node_program& program)
      : network{program.network},
        node{program, directory / "node", {"-prune=1", rig::real_node::whitelisted}} {}

  rig::arguments settings(const rig::real_node& by_rpc) const {
    return rig::with_settings(
        database,
        fmt::format("[[node]]\nname = 'real'\naddress = '{}'\nnetwork = '{}'\n"
                    "rpc = '127.0.0.1:{}'\nrpc_cookie = '{}'\nprune_behind = true\n",
                    node.address(), network, by_rpc.rpc_port(), by_rpc.cookie_file().string()));
  }
  void follow() { start({}, settings(node)); }

  /// Each has nearly a megabyte that does not compress.
  void mine_large(int count) {
    bytes script(950'000);
    std::ranges::generate(script, [&] { return static_cast<std::uint8_t>(random()); });
    script[0] = 0x6a;
    node.call("generatetodescriptor", {count, "raw(" + to_hex(script) + ")"});
  }
  void mine_small(int count) {
    for (; count > 0; count -= 100) node.mine(std::min(count, 100));
  }

  int first_kept() const { return node.call("getblockchaininfo")["pruneheight"]; }
  std::int64_t node_bytes() const { return bytes_under(directory / "node" / "regtest" / "blocks"); }
  json pruning() const { return node_status().at(0)["prune_behind"]; }

  void await_pruning() {
    await("the node to be pruned", [&] {
      peak_bytes = std::max(peak_bytes, node_bytes() + rig::stored_bytes(database));
      // A killed node forgets its latest blocks, which stay stored but leave its chain.
      return tables.integer("SELECT count(*) FROM node_block") == node.height() + 1 &&
             pruning()["checked_height"] == node.height() - 288;
    });
  }

  /// The log's length, and the salt that changes when it starts again.
  std::pair<std::uintmax_t, std::string> log_state() const {
    std::string header(24, '\0');
    std::ifstream{database.string() + "-wal", std::ios::binary}.read(header.data(), 24);
    return {fs::file_size(database.string() + "-wal"), header.substr(16)};
  }

  /// As in a power cut, the log loses what has not been synced: all that came after `synced`, and
  /// that no checkpoint has begun to copy.
  void kill_and_cut_log(const std::pair<std::uintmax_t, std::string>& synced, int kept_then) {
    constexpr std::uintmax_t frame_bytes = 24 + 16'384;
    tables.close();
    indexer->stop(SIGKILL);
    if (first_kept() != kept_then) return;
    std::array<std::uint32_t, 33> index{};
    std::ifstream{database.string() + "-shm", std::ios::binary}.read(
        reinterpret_cast<char*>(index.data()), sizeof index);
    const auto [size, salt] = log_state();
    const auto cut =
        std::max(salt == synced.second ? synced.first : 0, 32 + index[32] * frame_bytes);
    if (cut < size) fs::resize_file(database.string() + "-wal", cut);
    fs::remove(database.string() + "-shm");
  }

  void check_no_block_is_in_neither() {
    const auto saved = tables.integer(
        fmt::format("SELECT count(*) FROM node_block JOIN block ON internal_id = block_internal_id"
                    " WHERE height < {}",
                    first_kept()));
    CHECK(saved == first_kept());
  }

  std::string network;
  rig::real_node node;
  std::mt19937 random{1};
  std::int64_t peak_bytes = 0;
};

void convert_and_grow(pair_of_copies& run) {
  run.mine_large(200);
  run.mine_small(900);
  run.follow();
  run.await("the first blocks", [&] { return run.tables.block_count() > 330; });
  run.indexer->stop(SIGKILL);
  run.check_no_block_is_in_neither();
  run.follow();
  run.await_pruning();
  run.await("the first file to go", [&] { return run.first_kept() > 0; });

  for (int round = 0; round < 8; ++round) {
    const int kept = run.first_kept();
    const auto synced = run.log_state();
    // This makes the node save its state, so that a kill takes it back by one round at most.
    run.node.call("gettxoutsetinfo");
    run.mine_large(70);
    if (round % 2 == 0) {
      run.kill_and_cut_log(synced, kept);
      run.check_no_block_is_in_neither();
      run.mine_small(300);
      run.follow();
    } else if (round % 4 == 1) {
      run.mine_small(300);
      run.node.process().stop(SIGKILL);
      run.node.start();
    } else {
      run.mine_small(300);
    }
    run.await_pruning();
    run.check_no_block_is_in_neither();
  }
}

}  // namespace

TEST_CASE("prune_behind keeps one copy through kills of either side and cut logs") {
  if (!have_litecoind()) return;
  for (const rig::node_program& program : node_programs()) {
    INFO(program.path);
    pair_of_copies run{program};
    convert_and_grow(run);
    run.await("the last file to go", [&] { return run.node_bytes() < 2 * node_file_bytes; });
    const auto shown = rig::run(rig::dovetail_command({"admin", "status", "--db", run.database}));
    CHECK(lines_with(shown.out, {"prune_behind: checked up to block", "has deleted up to"}) == 1);
    run.interrupt();
    const std::int64_t final_bytes = rig::stored_bytes(run.database);
    MESSAGE("together at most ", run.peak_bytes, " bytes, for a store of ", final_bytes);
    CHECK(run.peak_bytes <= final_bytes * 11 / 10 + 3 * node_file_bytes);
    run.check_verifies();
  }
}

TEST_CASE("prune_behind leaves another node alone, and doctor says what to set") {
  if (!have_litecoind()) return;
  pair_of_copies run{node_programs().front()};
  const rig::real_node other{node_programs().front(), run.directory / "other", {}};
  run.node.mine(1);
  const auto doctor = [&](const rig::real_node& by_rpc) {
    return rig::run(
        rig::dovetail_command(rig::joined({"doctor", "--db", run.database}, run.settings(by_rpc))));
  };
  const rig::outcome right = doctor(run.node);
  CHECK_MESSAGE(right.status == 0, right.out);
  CHECK(lines_with(right.out, {"ok", "txindex", "rescan", "history"}) == 1);
  const rig::outcome wrong = doctor(other);
  CHECK(wrong.status == 1);
  CHECK(lines_with(wrong.out, {"problem", "the same node"}) == 1);
  CHECK(lines_with(wrong.out, {"    prune=1"}) == 1);

  run.start({}, run.settings(other));
  run.await_log({"prune_behind", "the same node"});
}

}  // namespace dovetail::test::one_copy
