#include <fmt/format.h>

#include <unistd.h>
#include <thread>

#include "messages/admin_protocol.hpp"
#include "messages/chain/text.hpp"
#include "messages/status.hpp"
#include "storage/read/account/account.hpp"
#include "storage/read/reader/reader.hpp"
#include "storage/write/writer.hpp"
#include "tools/cli/admin_client.hpp"
#include "tools/cli/database_options.hpp"
#include "tools/cli/terminal/live_display.hpp"
#include "tools/cli/terminal/output.hpp"
#include "tools/cli/terminal/state_view.hpp"
#include "tools/cli/terminal/status_view.hpp"

namespace dovetail::cli {
namespace {

struct admin_arguments : database_options {
  std::string operand;
};

nlohmann::json ask_or_fail(const admin_arguments& arguments,
                           const std::vector<std::string>& words) {
  const auto database = arguments.settings().database;
  auto result = ask_running(database, words);
  if (!result) throw std::runtime_error{nothing_running(database)};
  return std::move(*result);
}

/// The part of a status that the file alone can tell, under the same keys.
nlohmann::json status_from_file(const config::settings& settings) {
  query::reader source{settings.database};
  const query::reader::snapshot snapshot{source};
  auto nodes = nlohmann::json::array();
  for (const auto& node : source.nodes()) {
    const node_progress& extent = node.chain;
    const height_range kept{settings.scan.floor_under(extent.tip.height), extent.tip.height};
    const height_set missing = extent.missing(kept.first);
    nodes.push_back({{"internal_id", node.id},
                     {"name", node.name},
                     {"network", node.network},
                     {"tip_height", extent.tip.height},
                     {"tip_hash", extent.tip.hash.hex()},
                     {"floor", kept.first},
                     {"saved", dovetail::to_json(extent.saved)},
                     {"missing", dovetail::to_json(missing)},
                     {"blocks_saved", kept.size() - missing.count()},
                     {"blocks_total", kept.size()},
                     {"history_complete", extent.complete(kept.first)},
                     {"settled_height", ledger::top_of(query::ledger_of(source, node))}});
    nodes.back().update(dovetail::to_json(node.standing));
  }
  return {{"nodes", nodes}};
}

int show_status(const admin_arguments& arguments) {
  const auto settings = arguments.settings();
  const auto live = ask_running(settings.database, {"status"});
  nlohmann::json status = live ? *live : status_from_file(settings);
  status["running"] = live.has_value();
  if (!live) print_notice(nothing_running(settings.database) + "; this is what the file holds");
  if (arguments.json) {
    print_json(status);
  } else {
    for (const auto& line : status_lines(status, std::nullopt)) print_line(line);
  }
  return success;
}

int watch_status(const admin_arguments& arguments) {
  using namespace std::chrono_literals;
  using clock = std::chrono::steady_clock;
  constexpr auto restart_time = 60s;
  end_quietly_on_closed_pipe();
  const auto database = arguments.settings().database;
  const bool redraws = !arguments.json && live_display::is_terminal(STDOUT_FILENO);
  live_display display{STDOUT_FILENO, [](const std::string& screen) {
                         std::fputs(screen.c_str(), stdout);
                         return true;
                       }};
  std::string told;
  const auto tell = [&](const std::string& trouble) {
    if (redraws) return display.show({printable(trouble)});
    if (std::exchange(told, trouble) != trouble) print_notice(trouble);
  };
  const auto show = [&](const nlohmann::json& status) {
    told.clear();
    auto lines = status_lines(status, display.width());
    lines.emplace_back("█ saved  ▒ partly  · to come  x gap  H scan of new blocks  T scan of old");
    if (redraws) return display.show(std::move(lines));
    arguments.json ? print_json_line(status)
                   : print_line(fmt::format("{}\n", fmt::join(lines, "\n")));
  };

  std::optional<clock::time_point> last_alive;
  while (!last_alive || clock::now() < *last_alive + restart_time) {
    try {
      if (const auto status = ask_running(database, {"status"})) {
        last_alive = clock::now();
        show(*status);
      } else if (last_alive) {
        tell("Dovetail has stopped; waiting a minute for it to start again");
      } else {
        throw std::runtime_error{nothing_running(database)};
      }
    } catch (const no_answer& late) {
      last_alive = clock::now();
      tell(late.what());
    }
    flush_output();
    std::this_thread::sleep_for(redraws ? 250ms : 1000ms);
  }
  print_notice("Dovetail has stopped");
  return success;
}

nlohmann::json forget_in_file(const std::filesystem::path& database, const std::string& name) {
  // A writer would create a file that is not there.
  query::reader{database}.nodes();
  // How long history is kept is for the next run to say.
  storage::writer store{database, {.mempool_history = std::chrono::days{36'500}}};
  const bool was_stored = store.forget_node(name);
  while (store.pruning_due()) store.upkeep(std::chrono::system_clock::now());
  return result_in(admin_protocol::forgetting(name, was_stored));
}

int forget_node(const admin_arguments& arguments) {
  const auto database = arguments.settings().database;
  const std::string name{trim(arguments.operand)};
  auto result = ask_running(database, {"node", "forget", name});
  if (!result) result = forget_in_file(database, name);
  arguments.json ? print_json(*result) : print_line("forgot " + printable(name));
  return success;
}

void print_actors(const nlohmann::json& actors) {
  table rows{{"actor", "mailbox", "handled", "restarts", "last error"}};
  for (const auto& actor : actors) {
    rows.add({actor.at("name"),
              actor.at("answered").get<bool>() ? field_text(actor.at("mailbox")) : "no answer",
              field_text(actor.at("handled")), field_text(actor.at("restarts")),
              field_text(actor.at("last_error"))});
  }
  rows.print();
}

void print_inspection(const nlohmann::json& actor) {
  print_actors(nlohmann::json::array({actor}));
  if (!actor.at("answered").get<bool>()) return;
  print_line();
  print_state(actor.at("state"));
}

void print_fees(const nlohmann::json& fees) {
  table rows;
  for (const char* key : {"estimate", "minimum"}) {
    rows.add({key, fees.at(key).is_null() ? "unknown"
                                          : fees.at(key).dump() + " satoshis per 1,000 bytes"});
  }
  rows.print();
}

void print_clients(const nlohmann::json& report) {
  for (const auto& server : report.at("servers")) {
    const auto& clients = server.at("clients");
    print_line(printable(
        fmt::format("{} from {} on {}: connections {}, subscriptions {}",
                    field_text(server.at("network")), field_text(server.at("node")),
                    fmt::join(server.at("addresses").get<std::vector<std::string>>(), ", "),
                    field_text(server.at("connections")), field_text(server.at("subscriptions")))));
    table rows{{"address", "by", "software", "protocol", "seconds", "requests", "errors",
                "unanswered", "subscriptions"}};
    for (const auto& client : clients) {
      std::vector<std::string> cells;
      for (const char* key : {"address", "transport", "software", "protocol", "connected_seconds",
                              "requests", "errors", "unanswered", "subscriptions"}) {
        cells.push_back(field_text(client.at(key)));
      }
      rows.add(cells);
    }
    if (!clients.empty()) rows.print("  ");
    if (clients.size() < server.at("connections"))
      print_line(fmt::format("  These are the {} with the most requests.", clients.size()));
  }
}

class admin_commands {
public:
  using printer = std::function<void(const nlohmann::json&)>;

  command declare(command& parent, const std::string& name, const std::string& summary,
                  int (*run)(const admin_arguments&)) {
    command declared = parent.subcommand(name, summary);
    arguments_->declare(declared);
    declared.action([arguments = arguments_, run] { return run(*arguments); });
    return declared;
  }

  /// A command that is one question to the running process, with an operand if it is named.
  void relay(command& parent, const std::vector<std::string>& words, const std::string& summary,
             const printer& print, const std::string& operand = {},
             const std::string& operand_help = {}) {
    command declared = parent.subcommand(words.back(), summary);
    arguments_->declare(declared);
    if (!operand.empty()) declared.required(operand, arguments_->operand, operand_help);
    declared.action([arguments = arguments_, words, print, has_operand = !operand.empty()] {
      auto line = words;
      if (has_operand) line.push_back(arguments->operand);
      const auto result = ask_or_fail(*arguments, line);
      arguments->json ? print_json(result) : print(result);
      return success;
    });
  }

  std::string& operand() { return arguments_->operand; }

private:
  std::shared_ptr<admin_arguments> arguments_ = std::make_shared<admin_arguments>();
};

admin_commands::printer saying(const std::string& text, const char* key = nullptr) {
  return [text, key](const nlohmann::json& result) {
    print_line(key == nullptr ? text : text + printable(result.at(key).get<std::string>()));
  };
}

void declare_admin(command root) {
  admin_commands commands;
  const std::string status_summary = "Show each node's tip, saved blocks, gaps and time left";
  commands.declare(root, "status", status_summary, show_status);
  command admin =
      root.subcommand("admin", "Look inside a running Dovetail, and steer it",
                      {"dovetail admin watch", "dovetail admin inspect scheduler --db chain.db",
                       "dovetail admin node add archive:127.0.0.1:8333:bch-mainnet"});
  commands.declare(admin, "status", status_summary, show_status);
  commands.declare(admin, "watch", "The status, live, with a bar for each chain", watch_status);
  commands.relay(admin, {"actors"}, "Every actor's mailbox, restarts and last error", print_actors);
  commands.relay(admin, {"inspect"}, "One actor's state", print_inspection, "ACTOR",
                 "A name from `admin actors`, or a node's name");
  commands.relay(admin, {"clients"}, "The wallets that are connected by Electrum", print_clients);
  commands.relay(admin, {"webhooks"}, "How far each webhook has delivered, and its last error",
                 [](const nlohmann::json& report) {
                   for (const auto& line : webhook_lines(report)) print_line(line);
                 });
  commands.relay(admin, {"fee"}, "A node's fee estimate, and the least that it takes", print_fees,
                 "NAME", "The node's name");
  commands.relay(admin, {"pause"}, "Request no more blocks", saying("paused"));
  commands.relay(admin, {"resume"}, "Request blocks again", saying("resumed"));
  commands.relay(admin, {"rescan"}, "Restart both scans, and retry every gap",
                 saying("rescanning"));
  command node = admin.subcommand("node", "Add or remove a node until the run ends, or forget one");
  commands.relay(node, {"node", "add"}, "Follow another node", saying("added ", "added"), "NODE",
                 "NAME:HOST:PORT:NETWORK");
  commands.relay(node, {"node", "remove"}, "Stop following a node, keeping what is stored",
                 saying("removed ", "removed"), "NAME", "The node's name");
  commands
      .declare(node, "forget",
               "Delete a node that is not followed, and the blocks that only it held", forget_node)
      .required("NAME", commands.operand(), "The node's name");
  commands.relay(admin, {"stop"}, "Save what has arrived, and exit", saying("stopped"));
}

const registration admin_command{20, declare_admin};

}  // namespace
}  // namespace dovetail::cli
