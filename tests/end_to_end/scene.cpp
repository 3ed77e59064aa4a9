#include "scene.hpp"

#include <sstream>

#include "messages/chain/text.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test {

void scene::start(const rig::arguments& nodes, const rig::arguments& more,
                  const rig::launch_options& options) {
  indexer.emplace(rig::run_command(database, nodes, more), options);
}

rig::outcome scene::interrupt() {
  auto ended = indexer->stop(SIGINT);
  CHECK_MESSAGE(ended.status == 0, ended.err);
  return ended;
}

rig::outcome scene::try_to_sync(const rig::arguments& nodes) const {
  const auto impatient = rig::with_settings(database, "[download]\ngive_up_seconds = 2");
  return rig::run(rig::run_command(database, nodes, rig::joined(impatient, {"--until-synced"})));
}

void scene::await(std::string_view what, const std::function<bool()>& condition) {
  const bool in_time = rig::wait_until([&] { return !indexer->running() || condition(); },
                                       rig::patience, poll_interval);
  if (in_time && (indexer->running() || condition())) return;
  FAIL("waited in vain for " << std::string{what} << ". The log:\n" << indexer->err());
}

void scene::await_chain(std::string_view node, const std::vector<hash256>& expected) {
  await("the chain of " + std::string{node}, [&] { return tables.chain(node) == expected; });
}

void scene::await_view(std::string_view node, const rig::real_node& real) {
  await_chain(node, real.chain());
  await("the mempool of " + std::string{node},
        [&] { return tables.mempool(node) == real.mempool(); });
}

void scene::await_log(const std::vector<std::string>& words) {
  await("a line with " + words.back(), [&] { return lines_with(indexer->err(), words) > 0; });
}

std::string scene::raw_block(const hash256& hash) const {
  const auto shown =
      rig::run(rig::dovetail_command({"block", hash.hex(), "--raw", "--db", database}));
  CHECK_MESSAGE(shown.status == 0, shown.err);
  return std::string{trim(shown.out)};
}

nlohmann::json scene::node_status() const {
  return rig::dovetail_json({"admin", "status", "--db", database}).at("nodes");
}

void scene::check_verifies() const {
  const auto verified = rig::run(rig::dovetail_command({"verify", "--db", database}));
  CHECK_MESSAGE(verified.status == 0, verified.out, verified.err);
}

simnode::server serve(const simnode::miner& chain, simnode::block_id tip, simnode::behaviour acts) {
  return {simnode::network_named("bch-regtest"), chain.tree(), tip, std::move(acts)};
}

std::vector<hash256> hashes_to(const simnode::block_tree& tree, simnode::block_id tip) {
  std::vector<hash256> hashes;
  for (const auto id : tree.branch(tip)) hashes.push_back(tree[id].hash);
  return hashes;
}

int lines_with(const std::string& text, const std::vector<std::string>& words) {
  std::istringstream lines{text};
  int count = 0;
  for (std::string line; std::getline(lines, line);) {
    const auto present = [&](const auto& word) { return line.find(word) != std::string::npos; };
    if (std::ranges::all_of(words, present)) ++count;
  }
  return count;
}

bool have_litecoind() { return available(rig::is_installed("litecoind"), "litecoind"); }

std::vector<rig::node_program> node_programs() {
  std::vector<rig::node_program> programs;
  if (have_litecoind())
    programs.push_back({"litecoind", "ltc-regtest", {rig::litecoind::without_mweb, "-upnp=0"}});
  if (const char* path = std::getenv("DOVETAIL_BCHN"))
    programs.push_back({path, "bch-regtest", {"-expire=0", "-upnp=0", "-natpmp=0"}});
  if (const char* path = std::getenv("DOVETAIL_CORE"))
    programs.push_back({path, "btc-regtest", {"-natpmp=0"}});
  return programs;
}

}  // namespace dovetail::test
