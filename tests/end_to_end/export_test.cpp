#include <fmt/format.h>

#include "messages/chain/block.hpp"
#include "scene.hpp"

namespace dovetail::test {
namespace {

/// A new node that has no peer loads `files`, and must then have the chain of `original`.
void check_loads(const rig::node_program& program, const std::filesystem::path& directory,
                 const std::vector<std::filesystem::path>& files, const rig::real_node& original) {
  rig::arguments flags;
  for (const auto& file : files) flags.push_back("-loadblock=" + file.string());
  const rig::real_node fresh{program, directory, flags};
  const auto tip = original.call("getbestblockhash");
  REQUIRE_MESSAGE(rig::wait_until([&] { return fresh.call("getbestblockhash") == tip; }),
                  fresh.log());
  CHECK(fresh.call("getblock", {tip, 0}) == original.call("getblock", {tip, 0}));
}

}  // namespace

TEST_CASE_FIXTURE(scene, "a new litecoind loads an export and reaches the same tip, with MWEB") {
  if (!have_litecoind()) return;
  rig::litecoind node{directory / "node", {rig::litecoind::whitelisted}};
  node.mine_to_wallet(1);
  node.mine(430);
  // A peg-in, a payment within MWEB, and a peg-out.
  for (const auto& [type, coins] : {std::pair{"mweb", 45}, {"mweb", 20}, {"bech32", 20}}) {
    node.call("sendtoaddress", {node.call("getnewaddress", {"", type}), coins});
    node.mine(2);
  }
  start({node.node_argument("real")});
  await_chain("real", node.chain());
  REQUIRE_FALSE(block::parse(from_hex(raw_block(node.chain().back())).value()).extension.empty());

  const auto file = directory / "blocks.dat";
  const auto told = rig::dovetail_json({"export", file, "--db", database});
  CHECK(told.at("last_height") == node.height());
  CHECK(told.at("size_bytes") == std::filesystem::file_size(file));
  check_loads({"litecoind", "ltc-regtest", {"-upnp=0"}}, directory / "fresh", {file}, node);
}

TEST_CASE("each kind of node loads an export that is made in parts") {
  for (const rig::node_program& program : node_programs()) {
    CAPTURE(program.path);
    const scene run;
    rig::real_node node{program, run.directory / "node", {rig::real_node::whitelisted}};
    node.mine(30);
    rig::sync(run.database, {node.node_argument("real")});
    const std::vector files{run.directory / "first.dat", run.directory / "second.dat"};
    rig::dovetail_json({"export", files[0], "--to", "11", "--db", run.database});
    rig::dovetail_json({"export", files[1], "--from", "12", "--db", run.database});
    check_loads(program, run.directory / "fresh", files, node);
  }
}

TEST_CASE_FIXTURE(scene, "an export goes to a pipe, and says what stands in its way") {
  std::filesystem::copy_file("tests/stores/format1.store", database);
  const auto command = [&](const rig::arguments& words) {
    return rig::dovetail_command(rig::joined({"export", "--db", database}, words));
  };
  const auto piped = rig::run(command({"-", "--from", "1", "--to", "2", "--node", "a"}));
  CHECK(piped.status == 0);
  CHECK(lines_with(piped.err, {"wrote blocks 1-2"}) == 1);
  byte_reader in{as_byte_view(piped.out)};
  for (const hash256& hash : {tables.chain("a").at(1), tables.chain("a").at(2)}) {
    CHECK(in.u32() == 0xdab5'bffa);
    CHECK(to_hex(in.take(in.u32())) == raw_block(hash));
  }
  CHECK(in.rest().empty());

  const auto is_refused = [&](const rig::outcome& end, int status, const std::string& words) {
    CHECK(end.status == status);
    CHECK_MESSAGE(lines_with(end.out + end.err, {words}) == 1, end.err);
  };
  const std::string file = directory / "blocks.dat";
  is_refused(rig::run(command({"-", "--json"})), 2, "--json needs a FILE");
  is_refused(rig::run(command({file, "--from", "3", "--to", "2"})), 2, "cannot be above");
  is_refused(rig::run(command({file, "--to", "9999999999"})), 2, "is no height");
  is_refused(rig::run(command({file, "--node", "other"})), 2, "no node is called");
  is_refused(rig::run(command({database, "--node", "a"})), 2, "already exists");
  const auto in_terminal = fmt::format("'{}'", fmt::join(command({"-"}), "' '"));
  is_refused(rig::run({"script", "-qec", in_terminal, "/dev/null"}), 2, "blocks are binary");
  CHECK_FALSE(std::filesystem::exists(file));
}

}  // namespace dovetail::test
