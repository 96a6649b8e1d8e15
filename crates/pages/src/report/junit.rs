//! `junit.xml`: a test case for each verdict.

use anyhow::Result;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use vpxm_base::text::printable;
use vpxm_verify::{Status, Verdict};

use super::{MARK, Report};

pub fn render(report: &Report) -> Result<String> {
    let name = &format!("vpxm.{}", report.command);
    let mut suite = TestSuite::new(name);
    suite.add_test_cases(report.verdicts.iter().map(|verdict| {
        let mut case = TestCase::new(xml_text(&verdict.name), status(verdict));
        case.set_classname(name);
        case
    }));
    let mut xml = quick_junit::Report::new(MARK);
    xml.add_test_suite(suite);
    Ok(xml.to_string()?)
}

fn status(verdict: &Verdict) -> TestCaseStatus {
    let mut status = match verdict.status() {
        Status::Passed => return TestCaseStatus::success(),
        Status::Skipped => TestCaseStatus::skipped(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let account: Vec<_> = verdict.account(None).iter().map(|line| xml_text(line)).collect();
    status.set_message(xml_text(&verdict.headline())).set_description(account.join("\n"));
    status
}

/// XML 1.0 has no way to write control characters, nor these two.
fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
