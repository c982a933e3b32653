#pragma once

#include "ltlpc/runtime/diagnostics.hpp"
#include "pictures/chart.hpp"

namespace ltlpc::cli {

/// Pictures of one record, all on the same axis of time, or of rows.
class RecordCharts {
 public:
  RecordCharts(const runtime::Record& record, std::optional<double> period);

  [[nodiscard]] Chart input(const compiler::Input& input, Index column, bool from_rest) const;
  /// The measurements, and a model's outputs under this label.
  [[nodiscard]] Chart output(const std::string& name, Index column, const Rows& modelled,
                             const std::string& label,
                             std::span<const runtime::RowSpan> set_aside) const;
  [[nodiscard]] Chart residuals(const std::string& name, const Signal& values) const;
  /// A quantity against its limits, and the rows that refute one of those.
  [[nodiscard]] Chart limits(const runtime::MeasuredQuantity& measured,
                             const compiler::Property& property,
                             const std::optional<runtime::Refutation>& refutation) const;

 private:
  [[nodiscard]] Chart chart(std::string title, const Axis& y, double height) const;

  const runtime::Record& record_;
  Axis time_;
};

/// Bars from lag `first` on. `coloured` is what they were before they were whitened, or null.
[[nodiscard]] Chart correlation_chart(std::string title, const runtime::Correlation& correlation,
                                      const runtime::Correlation* coloured, Index first,
                                      const compiler::Clock& clock);

}  // namespace ltlpc::cli
