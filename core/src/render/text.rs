//! The report for a terminal.

use crate::Report;

pub(super) fn render(report: &Report, _colour: bool) -> String {
    let causes = report.findings.causes.iter().map(|cause| format!("{}\n", cause.summary));
    format!("{}\n{}", report.findings.headline, causes.collect::<String>())
}
