#pragma once

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace ltlpc::runtime {

inline constexpr int format_version = 1;

/// A checksum of the values, which reformatting leaves as it is.
class Checksum {
 public:
  /// JSON has no NaN or infinity. It stores null and the largest number, and this puts them back.
  explicit Checksum(nlohmann::json& form, bool storing) : storing_(storing) { add(form, 0); }

  [[nodiscard]] unsigned long value() {
    flush();
    return sum_;
  }

 private:
  static constexpr int deepest = 32;
  static constexpr double largest_number = std::numeric_limits<double>::max();

  void add(nlohmann::json& form, int depth) {
    if (depth > deepest) throw std::invalid_argument("it is nested too deeply");
    if (form.is_structured()) {
      numbers_.push_back(static_cast<double>(form.size()));
      for (nlohmann::json& part : form) add(part, depth + 1);
    } else if (form.is_string()) {
      for (const char byte : form.get_ref<const std::string&>()) numbers_.push_back(byte & 0xFF);
    } else if (form.is_boolean()) {
      numbers_.push_back(form.get<bool>() ? 1 : 0);
    } else {
      const double value = form.is_null() ? NAN : form.get<double>();
      const double stored = std::clamp(value, -largest_number, largest_number);
      numbers_.push_back(std::isnan(value) ? -1 : stored + 0.0);
      if (!(std::abs(value) < largest_number)) form = storing_ ? stored : 2 * stored;
    }
    if (numbers_.size() > 4096) flush();
  }

  void flush() {
    sum_ = crc32_z(sum_, reinterpret_cast<const Bytef*>(numbers_.data()),
                   numbers_.size() * sizeof(double));
    numbers_.clear();
  }

  bool storing_;
  std::vector<double> numbers_{format_version};
  unsigned long sum_ = 0;
};

}  // namespace ltlpc::runtime
