//! The gallery, in a browser.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;
use crate::browser::Browser;

const PAGE: &str = "out/index.html";
const DESKTOP: [u32; 2] = [1200, 800];
/// The name on the card in the middle of the window.
const MIDDLE: &str = "document.elementFromPoint(600, 400).closest('.card').title";

#[test]
fn the_gallery_filters_and_keeps_names_as_text() {
    let sandbox = Sandbox::for_browser();
    let names = [&b"!<img src=x onerror=alert(1)>.png"[..], b"!#?%20\"'&.png", b"!caf\xe9.png", b"javascript:a.png"];
    names.iter().for_each(|name| _ = sandbox.write(sandbox.path("in").join(OsStr::from_bytes(name)), png(RED)));
    sandbox.write("in/ze\u{301}ro.png", png(RED));
    sandbox.write("in/!</script><b>.stl", "");
    sandbox.write("in/square.obj", PAINTED_SQUARE);
    sandbox.write("in/square.blend", "BLENDER");
    sandbox.fail("thumbs in --out out --size 16,32 --gallery", 1);
    let mut page = Browser::open(&sandbox, PAGE, DESKTOP);
    page.expect_texts("nav button", &["All 8", "Failed 1", "Warnings 1", "Skipped 1"]);
    page.expect("[...document.images].filter((image) => image.naturalWidth).length", 6);
    page.expect("document.querySelectorAll('main b, main img[onerror]').length", 0);
    for (tab, name, word) in [
        ("Failed", "!</script><b>.stl", "is empty"),
        ("Warnings", "square.obj", "paint.mtl"),
        ("Skipped", "square.blend", "Blender"),
    ] {
        page.click(&format!("[name={tab}]"));
        page.click(".card");
        page.expect_texts("#name", &[name]);
        page.expect(&format!("document.querySelector('aside').innerText.includes('{word}')"), true);
        page.click("#close");
        page.expect_texts("#name", &[]);
    }
    page.click("[name=All]");
    for (search, found) in [
        ("ONERROR img", "!<img src=x onerror=alert(1)>.png"),
        ("z\u{e9}ro", "ze\u{301}ro.png"),
        ("?!", "Nothing matches."),
    ] {
        page.fill("#search", search);
        page.expect_texts(".card bdi, #no-match", &[found]);
    }
}

#[test]
fn a_click_opens_the_largest_size_with_its_views_and_a_video_plays() {
    let sandbox = Sandbox::for_browser();
    sandbox.write("part.stl", bracket());
    sandbox.run("thumbs part.stl --out out --size 48,16 --views front,top --gallery");
    let mut page = Browser::open(&sandbox, PAGE, DESKTOP);
    page.click(".card");
    page.expect_texts("#views button", &["front", "top"]);
    page.click("#views button:last-child");
    page.expect("document.querySelector('#large img').src.split('/').pop()", "part.stl.48.top.png");
    page.expect_texts("dd", &["made", &format!("STL, {:.1} kB", bracket().len() as f64 / 1000.0), "48×48"]);

    // A later run brings the page up to date without being asked.
    sandbox.run("thumbs part.stl --out out --size 32 --turntable --frames 8 --format webm");
    page.reload();
    page.expect("document.querySelector('#large video').currentTime > 0", true);
}

#[test]
fn fifty_thousand_inputs_need_few_cards_and_back_keeps_the_place() {
    let sandbox = Sandbox::for_browser();
    sandbox.write("in/seed.stl", "");
    sandbox.fail("thumbs in --out out --gallery", 1);
    // Making that many would be slow, so the page's own data is multiplied.
    let html = String::from_utf8(sandbox.read(PAGE)).unwrap();
    let row = html.split_once(r#"{"inputs":["#).unwrap().1.split_once(r#"],"endings""#).unwrap().0;
    let rows: Vec<_> = (0..50_000).map(|number| row.replace("seed", &format!("part{number:05}"))).collect();
    sandbox.write(PAGE, html.replace(row, &rows.join(",")));

    let mut page = Browser::open(&sandbox, PAGE, DESKTOP);
    page.click("[name=Failed]");
    page.fill("#search", "part4");
    page.value("scrollTo(0, document.body.scrollHeight)");
    page.expect("document.querySelector('.card:last-child').title", "part49999.stl");
    page.expect("document.querySelectorAll('.card').length < 60", true);
    page.value(
        "((card) => scrollTo(0, card.offsetTop - 300 * (card.offsetHeight + 12)))(document.querySelector('.card'))",
    );
    page.expect(&format!("{MIDDLE} < 'part49'"), true);
    let middle = page.value(MIDDLE);
    let expect_the_place = |page: &mut Browser| {
        page.expect(MIDDLE, middle.clone());
        page.expect("document.querySelector('#search').value", "part4");
        page.expect_texts("nav [aria-pressed=true]", &["Failed 50000"]);
    };
    page.drag([600.0, 400.0], [600.0, 400.0]);
    page.expect("document.querySelector('dialog[open] #name').innerText", middle.clone());
    page.press("ArrowRight Escape");
    expect_the_place(&mut page);
    page.leave("about:blank");
    page.value("history.back()");
    expect_the_place(&mut page);
}
