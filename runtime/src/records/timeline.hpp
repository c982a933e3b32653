#pragma once

#include "sheet.hpp"

/// From the cells of a time column to times that rise. Each call throws RecordError.
namespace ltlpc::runtime::reader {

/// Makes the sheet's times seconds, as far as anything tells their unit, with none of them blank.
void resolve_times(Sheet& sheet, const compiler::RecordSettings& settings);

/// For the rows of a sheet, or those of one of its names. Dates with no zone are corrected for
/// summer time only if the table stands `alone`, since another's may not show the change.
void put_in_order(Table& table, const Sheet& sheet, bool alone);

/// Spreads the rows evenly between the ticks of a clock that is too coarse for them.
void unround_times(Table& table, std::optional<double> declared_period);

}  // namespace ltlpc::runtime::reader
