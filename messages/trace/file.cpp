#include "messages/trace/file.hpp"

#include <fmt/format.h>

#include "messages/release.hpp"
#include "messages/trace/encoding.hpp"
#include "messages/trace/schema.hpp"

namespace dovetail::trace {
namespace {

constexpr std::string_view signature = "DVTTRACE";
constexpr std::size_t frame_prefix_bytes = 8;
constexpr auto flush_interval = std::chrono::milliseconds{200};

std::uint32_t frame_checksum(byte_view payload) {
  return static_cast<std::uint32_t>(sha256(payload).prefix());
}

/// Fills in the prefix of a frame whose payload follows room left for it.
void seal(bytes& frame) {
  const byte_view payload = byte_view{frame}.subspan(frame_prefix_bytes);
  const std::array<std::uint32_t, 2> prefix{static_cast<std::uint32_t>(payload.size()),
                                            frame_checksum(payload)};
  std::memcpy(frame.data(), prefix.data(), frame_prefix_bytes);
}

/// Fewer bytes than asked for at the end of the file. A damaged length allocates nothing.
bytes read_up_to(std::istream& source, std::size_t size) {
  constexpr std::size_t step = 1 << 20;
  bytes data;
  while (data.size() < size && source) {
    const std::size_t start = data.size();
    data.resize(std::min(size, start + step));
    source.read(reinterpret_cast<char*>(&data[start]),
                static_cast<std::streamsize>(data.size() - start));
    data.resize(start + static_cast<std::size_t>(source.gcount()));
  }
  return data;
}

std::vector<std::string> message_names() {
  std::vector<std::string> names(message::types);
  for (std::size_t type = 0; type < names.size(); ++type) names[type] = message_name(type);
  return names;
}

}  // namespace

recorder::recorder(const recording_options& options, const nlohmann::json& configuration)
    : options_{options}, file_buffer_(1 << 20) {
  if (std::filesystem::is_regular_file(options.file)) {
    std::ifstream existing{options.file, std::ios::binary};
    if (!signature.starts_with(as_text(read_up_to(existing, signature.size())))) {
      throw std::runtime_error{fmt::format("{} exists and is not a trace; record to another file",
                                           options.file.string())};
    }
  }
  file_.rdbuf()->pubsetbuf(file_buffer_.data(), std::ssize(file_buffer_));
  file_.open(options.file, std::ios::binary | std::ios::trunc);
  if (!file_) {
    throw std::system_error{errno, std::generic_category(),
                            "cannot write " + options.file.string()};
  }
  bytes start;
  byte_writer{start}.raw(as_byte_view(signature)).u32(format_version);
  write(start);
  const nlohmann::json header{
      {"configuration", configuration}, {"types", message_names()}, {"schema", current_schema()}};
  bytes frame(frame_prefix_bytes);
  byte_writer{frame}.raw(as_byte_view(header.dump()));
  seal(frame);
  write(frame);
  file_.flush();
}

void recorder::write(const bytes& data) {
  file_.write(reinterpret_cast<const char*>(data.data()), std::ssize(data));
  written_ += std::ssize(data);
}

std::optional<std::string> recorder::add(const trace_record& record) {
  if (stopped_) return std::nullopt;
  bytes frame(frame_prefix_bytes);
  encode_record(frame, record, options_.bodies);
  seal(frame);

  const std::scoped_lock lock{mutex_};
  if (stopped_) return std::nullopt;
  const bool full =
      written_ + std::ssize(frame) + std::int64_t{frame_prefix_bytes} > options_.bytes_max;
  if (full) {
    frame.resize(frame_prefix_bytes);
    seal(frame);
  }
  write(frame);
  // So that a killed process leaves nearly all of its trace.
  if (full || record.time >= flushed_ + flush_interval) {
    file_.flush();
    flushed_ = record.time;
  }
  if (!full && file_) return std::nullopt;
  stopped_ = true;
  return fmt::format("recording has stopped: {} {}", options_.file.string(),
                     full ? "has reached its size limit" : "cannot be written");
}

reader::reader(std::istream& source) : source_{&source} {
  const bytes start = read_up_to(source, signature.size() + sizeof format_version);
  if (!as_text(start).starts_with(signature)) throw std::runtime_error{"not a Dovetail trace"};
  std::uint32_t version = 0;
  if (start.size() == signature.size() + sizeof format_version) {
    version = byte_reader{byte_view{start}.subspan(signature.size())}.u32();
    if (version > format_version) {
      throw std::runtime_error{fmt::format(
          "it has trace format {}, and Dovetail {} reads up to {}: use a newer Dovetail", version,
          release(), format_version)};
    }
  }
  const auto frame = next_frame();
  if (!frame) {
    if (ending_.empty()) ending_ = "it is cut short";
    return;
  }
  try {
    auto header = nlohmann::json::parse(*frame);
    layout_ = {version == 1 ? nlohmann::json::parse(format1_schema) : header.at("schema"),
               header.at("types").get<std::vector<std::string>>()};
    configuration_ = std::move(header.at("configuration"));
  } catch (const nlohmann::json::exception&) {
    ending_ = "its header is damaged";
  }
}

std::optional<bytes> reader::next_frame() {
  if (!ending_.empty()) return std::nullopt;
  const bytes prefix = read_up_to(*source_, frame_prefix_bytes);
  if (prefix.empty()) return std::nullopt;
  ending_ = "it is cut short";
  if (prefix.size() < frame_prefix_bytes) return std::nullopt;
  byte_reader fields{prefix};
  const std::uint32_t size = fields.u32();
  bytes payload = read_up_to(*source_, size);
  if (payload.size() < size) return std::nullopt;
  if (fields.u32() != frame_checksum(payload)) {
    ending_ = "it is damaged";
  } else if (payload.empty()) {
    ending_ = "recording reached its size limit";
  } else {
    ending_.clear();
    return payload;
  }
  return std::nullopt;
}

std::optional<stored_record> reader::next() {
  const auto frame = next_frame();
  if (!frame) return std::nullopt;
  try {
    return decode_record(*frame, layout_);
  } catch (const decode_error& problem) {
    ending_ = fmt::format("it is damaged: {}", problem.what());
    return std::nullopt;
  }
}

}  // namespace dovetail::trace
