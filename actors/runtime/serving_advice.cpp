#include "actors/runtime/serving_advice.hpp"

#include <fmt/format.h>

namespace dovetail {

std::optional<std::string> why_no_wallet_is_served(const config::settings& settings) {
  const config::scan_settings& scan = settings.scan;
  if ((scan.start_height == 0 && scan.keep_blocks == 0) ||
      std::ranges::all_of(settings.electrum, &config::electrum_settings::allow_partial)) {
    return std::nullopt;
  }
  return fmt::format(
      "Electrum can serve no wallet{0}, because {1} leaves out older blocks: remove {1}, or set "
      "allow_partial under [electrum] if the wallets have no earlier payments",
      scan.start_height > 0
          ? ""
          : fmt::format(" once the chain is longer than {} blocks", scan.keep_blocks),
      scan.start_height > 0 ? "start_height" : "keep_blocks");
}

}  // namespace dovetail
