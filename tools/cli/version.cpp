#include "tools/cli/version.hpp"

#include <fmt/format.h>

#include "messages/release.hpp"
#include "messages/trace/file.hpp"
#include "storage/core/schema.hpp"
#include "storage/payments/cursor.hpp"
#include "storage/postgres/schema.hpp"

namespace dovetail::cli {

std::string version_text() {
  std::string text = fmt::format("dovetail {}", release());
  // Every format that was ever released is still read.
  const auto add = [&](std::string_view name, std::int64_t newest) {
    text += fmt::format("\n{0}: writes {1}, reads 1 to {1}", name, newest);
  };
  add("store format", storage::format_version);
  add("trace format", trace::format_version);
  add("PostgreSQL schema", postgres::schema_version);
  add("payment cursor format", payments::cursor_format);
  return text;
}

}  // namespace dovetail::cli
