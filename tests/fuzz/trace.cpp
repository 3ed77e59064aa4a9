#include <sstream>

#include "messages/trace/file.hpp"
#include "messages/trace/schema.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace dovetail::fuzz {
namespace {

void read_trace(byte_view file) {
  attempt<std::runtime_error>([&] {
    std::istringstream source{std::string{as_text(file)}};
    trace::reader reader{source};
    while (const auto record = reader.next()) trace::to_message(record->received);
  });
}

/// Mutation rarely hits a right checksum, so this gives the input one.
bytes with_header_frame(byte_view header) {
  bytes file;
  byte_writer writer{file};
  writer.raw(as_byte_view("DVTTRACE")).u32(trace::format_version);
  writer.u32(static_cast<std::uint32_t>(header.size()));
  writer.u32(static_cast<std::uint32_t>(sha256(header).prefix())).raw(header);
  return file;
}

trace::record_layout current_layout() {
  trace::record_layout layout{trace::current_schema()};
  for (std::size_t type = 0; type < message::types; ++type) {
    layout.types.push_back(message_name(type));
  }
  return layout;
}

void read_record(byte_view payload) {
  static const auto layout = current_layout();
  attempt([&] {
    require(trace::to_message(trace::decode_record(payload, layout).received).has_value());
  });
}

}  // namespace

void test_input(byte_view input) {
  read_record(input);
  if (as_text(input).starts_with('D')) read_trace(input);
  if (as_text(input).starts_with('{')) read_trace(with_header_frame(input));
}

}  // namespace dovetail::fuzz
