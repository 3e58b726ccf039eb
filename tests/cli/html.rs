//! The HTML report, in a real browser and by keyboard alone.

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::common::{Scratch, missing};
use crate::samples::{FENCED, HOSTILE, UNFENCED, hostile, renamed, with_samples};

fn visible(browser: &mut Browser, selector: &str) -> Value {
    let elements = format!("[...document.querySelectorAll({})]", json!(selector));
    browser.value(&format!(
        "{elements}.filter(element => element.checkVisibility()).map(element => element.textContent.trim())"
    ))
}

fn rows(browser: &mut Browser) -> Value {
    visible(browser, "#matrix tbody th")
}

/// Starting a browser is slow, so one serves every page.
#[test]
fn the_page_works_in_chromium() {
    if missing(&["chromium"]) {
        return;
    }
    let mut browser = Browser::start();
    let scratch = with_samples();
    scratch
        .run("run fenced.yaml unfenced.yaml long-loop.yaml -e c11,isa -a x86_64,riscv64 -o page.html")
        .exits(1);
    browser.open(&scratch.path().join("page.html"));
    a_cell_leads_to_its_failure_and_back(&mut browser);
    browser.open(&scratch.path().join("page.html"));
    filters_narrow_the_matrix(&mut browser);
    hostile_text_stays_text(&mut browser);
    a_saved_picture_is_never_markup(&mut browser);
    a_long_report_shows_a_page_at_a_time(&mut browser);
    assert_eq!(browser.complaints, Vec::<Value>::new());
}

fn a_cell_leads_to_its_failure_and_back(browser: &mut Browser) {
    assert_eq!(rows(browser), json!(["unfenced", "long-loop", "fenced"]));
    assert_eq!(visible(browser, "svg"), json!([]));
    browser.tab_to("#matrix a");
    browser.press(["ArrowRight", "Enter"]);
    assert_eq!(visible(browser, "details[open] summary small"), json!(["stdatomic on riscv64"]));
    assert_eq!(visible(browser, "svg").as_array().unwrap().len(), 1);
    let shown = visible(browser, "details[open] pre").to_string();
    assert!(shown.contains("producer: write(data, 42)") && shown.contains("sw"), "{shown}");
    browser.press(["Escape", "ArrowDown"]);
    assert_eq!(browser.value("document.activeElement.textContent"), "inconclusive");
    assert_eq!(visible(browser, "details[open]"), json!([]));
}

fn filters_narrow_the_matrix(browser: &mut Browser) {
    browser.press(["/", "f", "e", "n"]);
    assert_eq!(rows(browser), json!(["unfenced", "fenced"]));
    browser.tab_to("#arch");
    browser.press(["r"]);
    assert_eq!(visible(browser, "#matrix td"), json!(["broken", "ok"]));
    browser.tab_to("[value=broken]");
    browser.press([" "]);
    assert_eq!(rows(browser), json!(["fenced"]));
    assert_eq!(visible(browser, "summary b"), json!(["fenced"]));
    assert_eq!(visible(browser, "#shown"), json!(["1 of 3 tests"]));
}

fn hostile_text_stays_text(browser: &mut Browser) {
    let scratch = Scratch::new();
    scratch.write("test.yaml", hostile(UNFENCED).replace("[weak]", &json!([HOSTILE]).to_string()));
    scratch.write("backend.yaml", format!("name: {}\nextends: stdatomic\n", json!(HOSTILE)));
    scratch.run("run test.yaml -b backend.yaml,stdatomic -e isa -a riscv64 -o page.html").exits(1);
    browser.open(&scratch.path().join("page.html"));
    assert_eq!(rows(browser), json!([HOSTILE]));
    let counts = "['img', 'script', 'svg'].map(name => document.querySelectorAll(name).length)";
    assert_eq!(browser.value(counts), json!([0, 1, 2]));
    browser.tab_to("#backend");
    browser.press(["ArrowDown"]);
    assert_eq!(visible(browser, "#matrix td"), json!(["broken"]));
}

/// A graph is drawn anew from its data. A result that has only the picture shows it as an image.
fn a_saved_picture_is_never_markup(browser: &mut Browser) {
    let scratch = with_samples();
    let mut saved = scratch.run("run unfenced.yaml -e isa -a riscv64,aarch64 -f json").exits(1).json();
    let mut pictures = Vec::new();
    for (index, result) in saved["results"].as_array_mut().unwrap().iter_mut().enumerate() {
        let explanation = result["engines"][0]["failures"][0]["explanation"].as_object_mut().unwrap();
        let picture = explanation["svg"].as_str().unwrap().to_owned();
        let edited = picture.replace("</svg>", r#"<g id="saved"/></svg>"#);
        explanation["svg"] = json!(edited);
        if index == 0 {
            explanation.remove("graph").unwrap();
        }
        pictures.push(if index == 0 { edited } else { picture });
    }
    scratch.write("saved.json", saved.to_string());
    scratch.run("report saved.json -o page.html -o again.json").exits(0);
    browser.open(&scratch.path().join("page.html"));
    let counts = "['img', 'svg', '#saved'].map(name => document.querySelectorAll(name).length)";
    assert_eq!(browser.value(counts), json!([1, 1, 0]));
    assert_eq!(browser.value("document.querySelector('img').naturalWidth > 500"), json!(true));
    let again: Value = serde_json::from_str(&scratch.read("again.json")).unwrap();
    for (index, picture) in pictures.iter().enumerate() {
        assert_eq!(again["results"][index]["engines"][0]["failures"][0]["explanation"]["svg"], *picture);
    }
}

fn a_long_report_shows_a_page_at_a_time(browser: &mut Browser) {
    let scratch = Scratch::new();
    for n in 0..250 {
        scratch.write(
            &format!("tests/{n:03}.yaml"),
            renamed(if n == 240 { UNFENCED } else { FENCED }, &format!("t{n}")),
        );
    }
    scratch.run("run tests -e isa -a riscv64 -o page.html").exits(1);
    browser.open(&scratch.path().join("page.html"));
    let first = rows(browser);
    assert_eq!((first.as_array().unwrap().len(), &first[0]), (200, &json!("t240")));
    browser.value("document.getElementById('more').focus()");
    browser.press(["Enter"]);
    assert_eq!(rows(browser).as_array().unwrap().len(), 250);
    browser.press(["/", "2", "4", "9"]);
    assert_eq!(rows(browser), json!(["t249"]));
}
