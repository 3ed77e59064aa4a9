#include "config/webhooks.hpp"

#include <fmt/format.h>

#include <boost/url/parse.hpp>

#include "messages/chain/text.hpp"
#include "messages/wallet/limits.hpp"

namespace dovetail::config {
namespace {

constexpr std::size_t webhook_name_bytes_max = 64;

void set_webhook_url(webhook_settings& hook, const std::string& text) {
  const auto url = boost::urls::parse_absolute_uri(text);
  const std::string scheme = url ? to_lower(std::string{url->scheme()}) : "";
  if ((scheme != "http" && scheme != "https") || url->host().empty() ||
      (url->has_port() && std::to_string(url->port_number()) != std::string{url->port()})) {
    throw error{
        "expected https://HOST/PATH or http://HOST:PORT/PATH; in a password, write @ as %40, / as "
        "%2F and # as %23"};
  }
  // A password with a slash in it would be taken for a port and a path, and sent to another host.
  if (!url->has_userinfo() && url->has_port() && url->encoded_path().find('@') != text.npos)
    throw error{"in a password or a path, write @ as %40, and in a password / as %2F"};
  hook.url = text;
  hook.server = fmt::format("{}://{}{}{}", scheme, std::string{url->encoded_host()},
                            url->has_port() ? ":" : "", std::string{url->port()});
}

webhook_settings read_webhook(const toml_section& section, const std::filesystem::path& folder) {
  webhook_settings hook;
  section.require("name", [&](const std::string& text) {
    if (text.empty() || text.size() > webhook_name_bytes_max || printable(text) != text)
      throw error{fmt::format("expected a name of 1 to {} bytes", webhook_name_bytes_max)};
    hook.name = text;
  });
  section.require("url", [&](const std::string& text) { set_webhook_url(hook, text); });
  const auto file = [&](std::filesystem::path& target) {
    return [&](std::string_view text) {
      if (printable(text) != text) throw error{"expected the name of a file, not what it holds"};
      target = folder / parse_file_name(text);
    };
  };
  section.require("secret_file", file(hook.secret_file));
  section.read("wallet", file(hook.wallet_file));
  section.read("addresses", file(hook.address_file));
  section.read("ca_file", file(hook.ca_file));
  if (hook.wallet_file.empty() && hook.address_file.empty())
    throw error{section.place() + ": there is nothing to watch: set wallet, addresses or both"};

  const auto number = [](auto& target, double least, double most) {
    return [&target, least, most](std::string_view text) {
      target = static_cast<std::int64_t>(parse_number(text, {least, most}));
    };
  };
  section.require("from", number(hook.from, 0, 1e9));
  section.read("confirmations", number(hook.confirmations, 0, 1e9));
  section.read("gap", number(hook.gap, 1, wallet::gap_max));
  section.read("through", number(hook.through, 0, wallet::scripts_max - 1));
  if (hook.wallet_file.empty() && (hook.gap || hook.through))
    throw error{section.place() + ": gap and through need a wallet"};
  section.read_boolean("spends", hook.spends);
  section.read_boolean("tips", hook.tips);
  hook.nodes = section.list("nodes");
  return hook;
}

}  // namespace

std::vector<webhook_settings> read_webhooks(const std::vector<toml_section>& sections,
                                            const std::filesystem::path& folder) {
  std::vector<webhook_settings> hooks;
  for (const toml_section& section : sections) {
    if (hooks.size() == webhooks_max)
      throw error{fmt::format("{}: there can be {} at most", section.place(), webhooks_max)};
    webhook_settings hook = read_webhook(section, folder);
    if (std::ranges::count(hooks, hook.name, &webhook_settings::name) > 0)
      throw error{section.place("name") + ": another webhook has this name"};
    hooks.push_back(std::move(hook));
  }
  return hooks;
}

}  // namespace dovetail::config
