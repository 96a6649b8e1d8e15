//! The four reports, and the folder that holds them.

use vpxm_wire::protocol::View;

use super::{Project, odd_in};
use crate::support::{BLUE, Builder, RED, rect, square_view};

/// Windows allows no such file name.
#[cfg(unix)]
#[test]
fn a_name_stays_text_in_all_four_reports() {
    for name in
        ["<img src=x onerror=alert(1)>&", "`a` ``` [b](c) @d\n# e\u{1b}[31m]]>\"<!--<script>"]
    {
        let project = Project::new();
        project.capture(name, &odd_in(2, &[]));
        project.run(&["bless"]).exits(0);
        project.capture(name, &odd_in(2, &[1]));
        let run = project.run(&["check", "--out", "out"]).exits(1);
        assert!(!run.stdout.contains('\u{1b}'));
        let shown = vpxm_base::text::printable(name);

        let json: serde_json::Value =
            serde_json::from_str(&project.text("out/report.json")).unwrap();
        assert_eq!(json["verdicts"][0]["name"], name);

        let xml = project.text("out/junit.xml");
        let xml = roxmltree::Document::parse(&xml).unwrap();
        let tags: Vec<_> = xml.descendants().filter(|node| node.is_element()).collect();
        let names = ["testsuites", "testsuite", "testcase", "failure"];
        assert!(tags.iter().map(|tag| tag.tag_name().name()).eq(names));
        assert_eq!(tags[2].attribute("name"), Some(&*shown));

        let page = project.text("out/index.html");
        let (data, rest) =
            page.split_once("application/json\">").unwrap().1.split_once('<').unwrap();
        assert!(rest.starts_with("/script>") && !page.contains("<img"));
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(data).unwrap()["subjects"][0]["name"],
            name
        );

        let (tick, fence) = if name.contains('`') { ("````", "````") } else { ("`", "```") };
        let summary = project.text("out/summary.md");
        let (before, block) = summary.split_once(&format!("\n{fence}text\n")).unwrap();
        assert!(before.ends_with(&format!("### FAILED {tick} {shown} {tick}\n")), "{before}");
        let outside_code = Vec::from_iter(block.split(fence).skip(1).step_by(2).map(str::trim));
        let last = "The pictures are in `index.html`, beside this file.";
        assert_eq!(outside_code, ["to accept:", "to accept from the report:", last]);
    }
}

#[test]
fn the_page_stays_small_when_thirty_six_thousand_frames_fail() {
    let flickering = |odd_colour| {
        let mut builder = Builder::flat();
        builder.set_view(View { size: [4.0, 4.0], ..square_view() });
        let shape = builder.shape(RED, &rect(-40.0, -40.0, 40.0, 40.0, -64.0));
        for frame in 0..48_000 {
            builder.set_colour(shape.material, if frame % 4 == 0 { RED } else { odd_colour });
            builder.commit();
        }
        builder
    };
    let project = Project::new();
    project.capture("a", &flickering(RED));
    project.run(&["bless", "--ss", "1"]).exits(0);
    project.capture("a", &flickering(BLUE));
    let run = project.run(&["check"]).exits(1).says("36000 of 48000 frames differ");
    assert!(run.stdout.lines().count() < 40);
    for (file, most) in [("index.html", 80_000), ("summary.md", 5_000), ("junit.xml", 5_000)] {
        assert!(project.text(&format!("vpxm-report/{file}")).len() < most, "{file}");
    }
    assert!(project.tree("vpxm-report/images").len() <= 16 * 4 + 16, "findings and new key frames");
}

#[test]
fn a_report_replaces_its_own_files_and_no_others() {
    let project = Project::blessed();
    project.capture("short", &odd_in(3, &[]));
    let mine = ["out/notes.txt", "out/images/holiday.png", "out/images/000001.diff.png"];
    mine.iter().for_each(|path| project.write(path, "mine"));
    project.run(&["check", "--out", "out"]).exits(1);
    assert_eq!(project.tree("out/images").len(), 2 + 3 * 5);
    let ours = project
        .tree("out/images")
        .into_keys()
        .find(|it| it.to_string_lossy().ends_with("actual.png"));
    let ours = format!("out/images/{}", ours.unwrap().display());
    project.run(&["diff", &ours, &ours, "--out", "out"]).exits(2).says("it holds the input");

    project.run(&["check", "long.run", "--out", "out"]).exits(0);
    assert_eq!(project.tree("out").len(), 4 + mine.len());
    assert!(mine.iter().all(|path| project.text(path) == "mine"));

    project.write("site/index.html", "my home page");
    project.run(&["check", "--out", "site"]).exits(2).says("not from a vpxm report");
    assert_eq!(project.text("site/index.html"), "my home page");
    project.run(&["check", "--out", "site/../golden/report"]).exits(2).says("only `bless` writes");
    assert!(!project.path("golden/report").exists());
}
