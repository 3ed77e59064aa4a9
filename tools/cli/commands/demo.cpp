#include <spdlog/spdlog.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <condition_variable>

#include "config/load.hpp"
#include "messages/chain/address.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/foreground.hpp"
#include "tools/cli/terminal/output.hpp"
#include "tools/simnode/miner.hpp"
#include "tools/simnode/server.hpp"

namespace dovetail::cli {
namespace {

/// A fast and a pruned node on one network, and a slow one on another.
class demo_nodes {
public:
  /// Mining stops here, which bounds the memory of a demo left running.
  static constexpr block_height height_max = 20'000;
  static constexpr std::chrono::seconds block_interval{3};

  std::vector<std::string> node_arguments() const {
    return {fast_.node_argument("fast"), pruned_.node_argument("pruned"),
            slow_.node_argument("slow")};
  }

  /// Mines what is in the mempools, and fills them again.
  void advance() {
    fast_.with([&](simnode::node& fast) {
      if (fast.height() >= height_max) return;
      date_from(cash_, fast.height() + 1);
      const auto tip = cash_.extend_with(fast.tip(), fast.pool().transactions());
      const auto waiting = cash_.loose_payments(tip, 8);
      const auto follow = [&](simnode::node& node) {
        node.set_tip(tip);
        node.add_transactions(waiting);
      };
      follow(fast);
      pruned_.with(follow);
      slow_.with([&](simnode::node& slow) {
        date_from(litecoin_, slow.height() + 1);
        slow.set_tip(litecoin_.extend_with(slow.tip(), slow.pool().transactions()));
        slow.add_transactions(litecoin_.loose_payments(slow.tip(), 5));
      });
    });
  }

  std::vector<std::string> commands_to_try() {
    const auto txids = check_block(cash_[cash_tip_].raw);
    const auto address =
        script_to_address(simnode::address_script(300), simnode::network_named("bch-regtest"));
    return {"status",
            "block 2500 --node fast",
            fmt::format("tx {}", txids.back().hex()),
            fmt::format("address {} --node fast", address.value()),
            fmt::format("token {} --node fast", cash_.categories(cash_tip_).front().hex()),
            "compare",
            "sql 'SELECT height, transaction_count FROM block ORDER BY height DESC LIMIT 5'"};
  }

private:
  /// The block at `height` will be from now.
  static void date_from(simnode::miner& chain, block_height height) {
    chain.set_clock({height, std::time(nullptr), block_interval});
  }

  static simnode::block_id mine_history(simnode::miner& chain, int blocks, simnode::fill amount) {
    date_from(chain, blocks);
    return chain.extend(simnode::genesis_id, blocks, amount);
  }

  simnode::miner cash_{"bch-regtest", 1, simnode::features::bitcoin_cash()};
  simnode::miner litecoin_{"ltc-regtest", 2, simnode::features::segwit()};
  simnode::block_id cash_tip_ = mine_history(cash_, 3'000, {.transactions = 20});
  simnode::block_id litecoin_tip_ = mine_history(litecoin_, 600, {.transactions = 5});
  simnode::server fast_{simnode::network_named("bch-regtest"),
                        cash_.tree(),
                        cash_tip_,
                        {.bytes_per_second = 5'000'000}};
  simnode::server pruned_{simnode::network_named("bch-regtest"),
                          cash_.tree(),
                          cash_tip_,
                          {.bytes_per_second = 2'000'000, .pruned = true}};
  simnode::server slow_{simnode::network_named("ltc-regtest"),
                        litecoin_.tree(),
                        litecoin_tip_,
                        {.latency = std::chrono::milliseconds{80}, .bytes_per_second = 200'000}};
};

std::filesystem::path new_demo_folder() {
  std::string folder = std::filesystem::temp_directory_path() / "dovetail-demo-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) {
    throw std::system_error{errno, std::generic_category(), "cannot create " + folder};
  }
  return folder;
}

/// `text` as one word of a shell command.
std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) || std::strchr("/._-+", c); };
  if (std::ranges::all_of(text, plain)) return text;
  return '\'' + boost::replace_all_copy(text, "'", R"('\'')") + '\'';
}

std::string suggestions(const std::filesystem::path& database,
                        const std::vector<std::string>& commands) {
  std::string text = fmt::format("The database is {}\nTry:\n", database.string());
  for (const auto& command : commands) {
    text += fmt::format("  {} {} --db {}\n", shell_word(program_invocation_name), command,
                        shell_word(database));
  }
  return text;
}

struct demo_arguments {
  bool follow = false;
  std::optional<std::string> http;
};

int run_demo(const demo_arguments& arguments) {
  const bool follow = arguments.follow || arguments.http;
  // A mistyped address is refused before there is a folder to leave behind.
  config::load({.http = arguments.http});
  hold_stop_signals();
  const auto database = new_demo_folder() / "demo.db";
  spdlog::info("simulating three nodes on loopback: fast and pruned on BCH, slow on Litecoin");
  demo_nodes nodes;
  runtime_options options;
  options.plan.settings =
      config::load({.database = database, .nodes = nodes.node_arguments(), .http = arguments.http});
  options.plan.decoders = 0;
  options.plan.until_synced = !follow;
  auto commands = nodes.commands_to_try();
  if (!follow) {
    const int status = run_in_foreground(std::move(options));
    print_line();
    print_line(suggestions(database, commands));
    return status;
  }

  if (!arguments.http) options.plan.settings.http.listen = {"127.0.0.1", 0};
  const config::endpoint any_port{"127.0.0.1", 0};
  options.plan.settings.electrum = {{.nodes = {"fast", "pruned"}, .tcp = any_port, .ws = any_port}};
  commands.insert(commands.begin(),
                  {"admin watch", "admin actors", "blocks --node fast --from 3000 --follow"});
  print_line(suggestions(database, commands));
  flush_output();
  const std::jthread mining{[&](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, demo_nodes::block_interval,
                           [&] { return stop.stop_requested(); })) {
      nodes.advance();
    }
  }};
  return run_in_foreground(std::move(options));
}

void declare_demo(command root) {
  const auto arguments = std::make_shared<demo_arguments>();
  root.subcommand("demo", "Index simulated nodes, with nothing to set up",
                  {"dovetail demo", "dovetail demo --follow", "dovetail demo --http 8080"})
      .flag("--follow", arguments->follow,
            "Keep mining, and serve the page, Esplora and Electrum, until Ctrl-C")
      .option("--http", arguments->http, "[HOST:]PORT",
              "Follow, and serve the page here (default: any free port)")
      .action([arguments] { return run_demo(*arguments); });
}

const registration demo_command{11, declare_demo};

}  // namespace
}  // namespace dovetail::cli
