#include <fmt/format.h>
#include <sys/stat.h>

#include <chrono>
#include <map>
#include <memory>
#include <thread>
#include <utility>

#include "actors/io/cookie.hpp"
#include "config/error.hpp"
#include "config/load.hpp"
#include "messages/chain/text.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {
namespace {

struct sharing_arguments {
  std::string config_file;
  bool once = false;
};

using cookies_by_node = std::map<std::string, std::filesystem::path>;

cookies_by_node cookies_named_in(const std::string& config_file) {
  cookies_by_node named;
  const config::settings settings = config::load_for_reading(config_file, std::nullopt);
  for (const config::node_settings& node : settings.nodes) {
    if (node.rpc && !node.rpc->cookie.empty()) named.emplace(node.name, node.rpc->cookie);
  }
  return named;
}

int share_cookies(const sharing_arguments& arguments) {
  // The copies are for this process's group alone.
  ::umask(S_IWGRP | S_IRWXO);
  std::map<std::string, std::string> told;
  for (cookies_by_node cookies = cookies_named_in(arguments.config_file); !cookies.empty();) {
    for (const auto& [node, cookie] : cookies) {
      const std::string news = io::share_cookie(cookie)
                                   ? "its cookie is shared"
                                   : "there is no node's cookie at " + cookie.string();
      if (std::exchange(told[node], news) != news)
        print_notice(printable(fmt::format("{}: {}", node, news)));
    }
    if (arguments.once) break;
    std::this_thread::sleep_for(std::chrono::seconds{1});
    try {
      cookies = cookies_named_in(arguments.config_file);
    } catch (const config::error&) {
      // A mistake in a file that is being edited must not take RPC from a Dovetail that runs.
      continue;
    }
  }
  return success;
}

void declare_share_cookies(command root) {
  const auto arguments = std::make_shared<sharing_arguments>();
  root.subcommand("share-cookies",
                  "Keep copies of the nodes' RPC cookies for the service; systemd runs this",
                  {"dovetail share-cookies /etc/dovetail/dovetail.toml"})
      .required("FILE", arguments->config_file, "The configuration file that names the cookies")
      .flag("--once", arguments->once, "Copy them once and exit, instead of every second")
      .action([arguments] { return share_cookies(*arguments); });
}

const registration share_cookies_registration{99, declare_share_cookies};

}  // namespace
}  // namespace dovetail::cli
