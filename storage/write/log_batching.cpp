#include "storage/write/log_batching.hpp"

namespace dovetail::storage {
namespace {

/// SQLite's Unix layer passes on less than 128 kB in one call.
constexpr std::size_t joined_write_bytes_max = 128 * 1024 - 1;

/// A frame's header has the size of the database in bytes 4 to 7 if it ends a commit, else zero.
bool starts_ordinary_frame(byte_view data) {
  constexpr std::size_t frame_header_bytes = 24;
  return data.size() == frame_header_bytes && (data[4] | data[5] | data[6] | data[7]) == 0;
}

bool is_page(byte_view data) { return data.size() >= 512; }

}  // namespace

log_batching::log_batching(database& connection, bytes& buffer) : held_{&buffer} {
  sqlite3_file_control(connection.handle(), "main", SQLITE_FCNTL_JOURNAL_POINTER, &log_);
  real_ = log_->pMethods;
  methods_ = *real_;
  methods_.xWrite = [](sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
    return of(file).write({static_cast<const std::uint8_t*>(data), static_cast<std::size_t>(size)},
                          offset);
  };
  methods_.xRead = after_flush<&sqlite3_io_methods::xRead>;
  methods_.xTruncate = after_flush<&sqlite3_io_methods::xTruncate>;
  methods_.xSync = after_flush<&sqlite3_io_methods::xSync>;
  methods_.xFileSize = after_flush<&sqlite3_io_methods::xFileSize>;
  held_->reserve(joined_write_bytes_max);
  log_->pMethods = &methods_;
}

log_batching::~log_batching() {
  log_->pMethods = real_;
  held_->clear();
}

log_batching& log_batching::of(sqlite3_file* file) {
  static_assert(std::is_standard_layout_v<log_batching> && offsetof(log_batching, methods_) == 0);
  return *reinterpret_cast<log_batching*>(const_cast<sqlite3_io_methods*>(file->pMethods));
}

template <auto Method, class... Arguments>
int log_batching::after_flush(sqlite3_file* file, Arguments... arguments) {
  log_batching& self = of(file);
  const int code = self.flush();
  return code != SQLITE_OK ? code : (self.real_->*Method)(file, arguments...);
}

int log_batching::write(byte_view data, std::int64_t offset) {
  const bool continues = !held_->empty() && offset == held_offset_ + std::ssize(*held_);
  const bool may_wait = starts_ordinary_frame(data) || (continues && is_page(data));
  if (!may_wait || !continues || held_->size() + data.size() > joined_write_bytes_max) {
    if (const int code = flush()) return code;
    held_offset_ = offset;
  }
  if (!may_wait) return real_->xWrite(log_, data.data(), static_cast<int>(data.size()), offset);
  held_->insert(held_->end(), data.begin(), data.end());
  return SQLITE_OK;
}

int log_batching::flush() {
  if (held_->empty()) return SQLITE_OK;
  const int code =
      real_->xWrite(log_, held_->data(), static_cast<int>(held_->size()), held_offset_);
  held_->clear();
  return code;
}

}  // namespace dovetail::storage
