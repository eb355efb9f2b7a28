//! Golden-image checks: the metric, suites and reports.
