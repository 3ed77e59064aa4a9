// What the machine and its other users do to a running Dovetail.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "scene.hpp"
#include "tools/rig/http_exchange.hpp"
#include "tools/rig/test_client.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("the host");

struct hosted : scene {
  /// Runs `script` in a shell, in which "$@" is Dovetail following the node.
  void start_in_shell(const std::string& script, const rig::arguments& more = {}) {
    indexer.emplace(rig::joined({"bash", "-c", script, "bash"},
                                rig::run_command(database, {node.node_argument("a")}, more)));
    await_tip();
  }
  void mine(int count = 1, simnode::fill each = {}) {
    tip = node.with([&](simnode::node& core) {
      core.set_tip(chain.extend(core.tip(), count, each));
      return core.tip();
    });
  }
  void await_tip() {
    await("the tip", [&] { return tables.has_block(chain[tip].height, chain[tip].hash); });
  }
  rig::arguments command(const rig::arguments& words) const {
    return rig::dovetail_command(rig::joined(words, {"--db", database}));
  }
  /// A named pipe that is open, and that nobody reads yet.
  simnode::descriptor unread_pipe() const {
    REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
    return {::open(pipe.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC), "open"};
  }

  simnode::miner chain{"bch-regtest"};
  simnode::block_id tip = chain.extend(simnode::genesis_id, 20);
  simnode::server node = serve(chain, tip);
  std::string pipe = directory / "pipe";
};

TEST_CASE_FIXTURE(hosted, "a database that is deleted or replaced ends the run, which says so") {
  start_in_shell(R"(exec "$@")");
  tables.close();
  std::string event = "was deleted";
  SUBCASE("deleted") { std::filesystem::remove(database); }
  SUBCASE("replaced by its backup") {
    REQUIRE(rig::run(command({"backup", directory / "copy.db"})).status == 0);
    std::filesystem::rename(directory / "copy.db", database);
    event = "was replaced";
  }
  const auto ended = indexer->wait();
  CHECK(ended.status == 1);
  CHECK(lines_with(ended.err, {"dovetail.db", event}) == 1);
  if (event == "was replaced") check_verifies();
}

TEST_CASE_FIXTURE(hosted, "when nobody reads standard error, lines are dropped and counted") {
  const auto errors = unread_pipe();
  start_in_shell(R"(exec "$@" 2>)" + pipe);
  // Each toggle logs a line.
  const auto toggle_pause = [&](int times) {
    const std::string script = R"(
import socket, sys
for i in range(int(sys.argv[2])):
    with socket.socket(socket.AF_UNIX) as s:
        s.connect(sys.argv[1])
        s.sendall(b'{"version":1,"words":["%s"]}\n' % (b"resume" if i % 2 else b"pause"))
        s.recv(100))";
    REQUIRE(rig::run({"python3", "-c", script, database.string() + "-admin", std::to_string(times)})
                .status == 0);
  };
  toggle_pause(8000);
  mine();
  await_tip();

  SUBCASE("it stops") {}
  SUBCASE("it counts them") {
    std::string heard;
    await("the count", [&] {
      toggle_pause(2);
      std::array<char, 65'536> piece{};
      for (ssize_t size = 0; (size = ::read(errors.get(), piece.data(), piece.size())) > 0;)
        heard.append(piece.data(), size);
      return heard.find("log lines were dropped") != std::string::npos;
    });
  }
  CHECK(indexer->stop(SIGTERM).status == 0);
}

TEST_CASE_FIXTURE(hosted, "idle HTTP clients cannot take the descriptors of nodes and the store") {
  const auto reserved = simnode::reserve_port();
  const auto port = simnode::local_port(reserved);
  std::string limit = "ulimit -Sn 256";
  SUBCASE("a soft limit is raised") {}
  SUBCASE("a hard one is shared out") { limit = "ulimit -n 256"; }
  start_in_shell(limit + R"(; exec "$@")",
                 rig::with_settings(database, fmt::format("[http]\nlisten = {}", port)));
  std::deque<rig::test_client> idle;
  for (int i = 0; i < 300; ++i) idle.emplace_back(port);
  CHECK(rig::http_exchange(port, "GET /page/search?q=1 HTTP/1.0\r\n\r\n").status == 200);
  node.with([](simnode::node& core) { core.drop_peers(); });
  mine();
  await_tip();
  CHECK(node_status().size() == 1);
  CHECK(lines_with(indexer->err(), {"HTTP is limited to"}) == (limit == "ulimit -n 256" ? 1 : 0));
}

TEST_CASE_FIXTURE(hosted, "another user's reading of the closed store does not stop the next run") {
  if (::geteuid() != 0) {
    MESSAGE("SKIPPED: this test needs root, to act as two other users");
    return;
  }
  using std::filesystem::perms;
  std::filesystem::permissions(directory.path(), perms::all);
  // The build may be where other users cannot reach it.
  const std::string program = directory / "program";
  std::filesystem::copy_file(rig::dovetail_command({})[0], program);
  const auto as_user = [&](const std::string& user, rig::arguments words) {
    if (words[0].ends_with("/dovetail")) words[0] = program;
    return rig::run(
        rig::joined({"setpriv", "--reuid", user, "--regid", user, "--clear-groups"}, words));
  };
  const auto run = rig::run_command(database, {node.node_argument("a")}, {"--until-synced"});
  REQUIRE(as_user("60001", run).status == 0);
  CHECK(as_user("60002", command({"block", "20"})).status == 0);
  CHECK(as_user("60002", run).err.find("Permission denied") != std::string::npos);
  CHECK(as_user("60002", {"sqlite3", database, "SELECT count(*) FROM block"}).out == "21\n");
  REQUIRE(std::filesystem::exists(database.string() + "-wal"));
  mine();
  const auto again = as_user("60001", run);
  CHECK_MESSAGE(again.status == 0, again.err);
  CHECK(tables.block_count() == 22);
}

TEST_CASE_FIXTURE(hosted, "admin watch goes on through a late reply and a restart") {
  start_in_shell(R"(exec "$@")");
  rig::child_process watch{command({"admin", "watch"})};
  const auto await_in = [](const auto& text, const std::string& words) {
    REQUIRE(rig::wait_until([&] { return text().find(words) != std::string::npos; }));
  };
  const auto out = [&] { return watch.out(); };
  const auto err = [&] { return watch.err(); };
  await_in(out, "tip 20");
  indexer->signal(SIGSTOP);
  await_in(err, "does not answer");
  indexer->signal(SIGCONT);
  interrupt();
  await_in(err, "waiting a minute");
  mine();
  start_in_shell(R"(exec "$@")");
  await_in(out, "tip 21");
}

TEST_CASE_FIXTURE(hosted, "no command holds a snapshot while it waits to print") {
  mine(12, {.bytes = 900'000});
  rig::sync(database, {node.node_argument("a")});
  const auto output = unread_pipe();
  rig::arguments words{"block", "21", "--raw"};
  SUBCASE("block") {}
  SUBCASE("transactions") { words = {"transactions", "--json"}; }
  SUBCASE("sql, past what it holds in memory") { words = {"sql", "SELECT raw FROM tx", "--csv"}; }
  const std::string expected = rig::run(command(words)).out;
  start_in_shell(R"(exec "$@")");
  rig::child_process printing{
      rig::joined({"bash", "-c", R"(exec "$@" >)" + pipe, "bash"}, command(words))};
  std::string heard(1, '\0');
  await("its first byte", [&] { return ::read(output.get(), heard.data(), 1) == 1; });
  mine();
  await_tip();
  indexer->stop(SIGKILL);
  // A checkpoint can empty the log only if no reader needs it.
  CHECK(rig::wait_until([&] {
    return rig::run({"sqlite3", database, "PRAGMA wal_checkpoint(TRUNCATE)"}).out == "0|0|0\n";
  }));
  REQUIRE(printing.running());

  CHECK(rig::wait_until(
      [&] {
        std::array<char, 65'536> piece{};
        for (ssize_t size = 0; (size = ::read(output.get(), piece.data(), piece.size())) > 0;)
          heard.append(piece.data(), size);
        return heard.size() >= expected.size();
      },
      rig::patience, std::chrono::milliseconds{1}));
  CHECK(heard.starts_with(expected));
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
