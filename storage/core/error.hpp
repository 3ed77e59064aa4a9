#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace dovetail::storage {

enum class fault {
  absent,    ///< No such file.
  foreign,   ///< Not a Dovetail database, or one of a newer format.
  locked,    ///< Another process writes to it.
  conflict,  ///< The configuration contradicts what is stored.
  disk_full,
  replaced,  ///< It was deleted, moved or overwritten while open.
  damaged,
  interrupted,
  other,
};

/// Its text is one line for the user, naming the file and the cause.
class error : public std::runtime_error {
public:
  error(fault kind, const std::string& text) : std::runtime_error{text}, kind_{kind} {}
  fault kind() const { return kind_; }

private:
  fault kind_;
};

/// The command that helps with this kind of fault, to follow the error's text; or nothing.
inline std::string_view remedy_for(fault kind) {
  return kind == fault::damaged ? ": run 'dovetail verify'" : "";
}

}  // namespace dovetail::storage
