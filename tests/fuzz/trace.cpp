#include <numeric>
#include <sstream>

#include "messages/trace/encoding.hpp"
#include "messages/trace/file.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace dovetail::fuzz {
namespace {

void read_trace(byte_view file) {
  attempt<std::runtime_error>([&] {
    std::istringstream source{std::string{as_text(file)}};
    trace::reader reader{source};
    while (const auto record = reader.next()) message_to_json(record->received);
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

bytes encoded(const trace_record& record) {
  bytes payload;
  trace::encode_record(payload, record, true);
  return payload;
}

void read_record(byte_view payload) {
  std::vector<std::size_t> types(message::types);
  std::iota(types.begin(), types.end(), std::size_t{0});
  std::optional<trace_record> record;
  attempt([&] { record = trace::decode_record(payload, types); });
  if (!record) return;
  message_to_json(record->received);
  const bytes again = encoded(*record);
  require(encoded(trace::decode_record(again, types)) == again);
}

}  // namespace

void test_input(byte_view input) {
  read_record(input);
  if (as_text(input).starts_with('D')) read_trace(input);
  if (as_text(input).starts_with('{')) read_trace(with_header_frame(input));
}

}  // namespace dovetail::fuzz
