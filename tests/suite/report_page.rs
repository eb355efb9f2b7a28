//! The HTML report, in a browser.

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use image::{ImageBuffer, ImageFormat, Rgb, Rgb32FImage, RgbImage, Rgba, RgbaImage};

use crate::browser::{Browser, visible};
use crate::check::run_in_shell;
use crate::compare::{encoded, square};
use crate::report::reported;
use crate::support::{Sandbox, assert_mentions, expect_exit};

const PAGE: &str = "report/report.html";
const DESKTOP: [u32; 2] = [1200, 800];

/// The report on two folders that hold these pairs of files.
fn report_of(pairs: &[(&str, [Vec<u8>; 2])]) -> (Sandbox, Browser) {
    let sandbox = Sandbox::for_browser();
    for (name, [expected, actual]) in pairs {
        sandbox.write(format!("old/{name}"), expected);
        sandbox.write(format!("new/{name}"), actual);
    }
    let [old, new] = ["old", "new"].map(|name| sandbox.path(name).canonicalize().unwrap());
    expect_exit(sandbox.command("compare --report report").args([old, new]), 1);
    let browser = Browser::open(&sandbox, PAGE, DESKTOP);
    (sandbox, browser)
}

#[test]
fn the_keyboard_works_a_thousand_cases_and_a_reload_keeps_the_place() {
    let (sandbox, _) = reported(995);
    let mut page = Browser::open(&sandbox, PAGE, DESKTOP);
    let figures = format!("{}.map((figure) => figure.id).join()", visible("figure"));
    page.expect(&format!("{}.length", visible("#list li")), 1000);
    page.expect(&figures, "expected,actual");
    page.press("j j k 4");
    page.reload();
    page.expect_texts("#name", &["<img src=x onerror=document.title='broken'>.png"]);
    page.expect("document.title", "rtt-render compare: 502 different, 498 passed");
    page.expect(&figures, "heat");
    page.press("3");
    ["actual", "expected", "actual"].into_iter().for_each(|shown| page.expect(&figures, shown));
    page.press("1 f + ArrowRight");
    page.expect_texts("#zoom, #pixel", &["3200%", "27,35: expected 100 100 100 255 · actual 200 200 200 255"]);

    page.fill("#filter", "passed 099");
    page.expect_texts("#list a", &["case-0990.png", "case-0992.png", "case-0994.png"]);
    page.expect_texts("#name, #no-match", &["case-0990.png"]);
    page.fill("#filter", "no such");
    page.expect_texts("#name, #no-match", &["No result matches this filter."]);
    page.value("location = document.querySelectorAll('#list a')[9].href");
    page.expect_texts("#name", &["case-0013.png"]);
}

#[test]
fn the_copied_command_accepts_the_ticked_pictures_and_no_others() {
    let names = ["a.png", "it's  wide.png", "z/z.png"];
    let (sandbox, mut page) = report_of(&names.map(|name| (name, [square(100), square(200)])));
    page.expect(
        "/^expected: .*old.a.png\\nactual: .*new.a.png$/.test(document.querySelector('#files').innerText)",
        true,
    );
    page.click("#list li:nth-child(2) input");
    page.press("j j x");
    page.reload();
    page.click("#ticked .copy");
    page.expect_texts("#ticked .copy", &["Copied"]);
    let command = page.pasted();
    page.expect_texts("#ticked code", &[&command]);
    assert_mentions(&command, &[" compare old new --update ", "it's  wide.png"]);
    run_in_shell(&sandbox, &command);
    assert_eq!(names.map(|name| sandbox.read(&format!("old/{name}")) == square(200)), [false, true, true]);
}

#[test]
fn every_region_of_a_large_picture_shows_and_can_be_stepped_to() {
    let marks = [(100, 80, 5), (3000, 300, 4), (2000, 900, 3)];
    let picture = |level: u8| {
        let mut picture = RgbImage::new(3840, 1000);
        for (x, y, side) in marks {
            (0..side * side).for_each(|index| picture[(x + index % side, y + index / side)] = Rgb([level; 3]));
        }
        encoded(picture, ImageFormat::Png)
    };
    let (_sandbox, mut page) = report_of(&[("wide.png", [picture(0), picture(90)])]);
    page.expect(&format!("{}.map((mark) => mark.offsetWidth >= 14)", visible("#actual .marks i")), vec![true; 3]);
    for (index, (x, y, side)) in marks.into_iter().enumerate() {
        page.click("[data-key=n]");
        let label = format!("{} of 3: {side}×{side} at {x},{y} (structure)", index + 1);
        page.expect("document.querySelector('#regions').value", label);
        let (x, y) = (x + side / 2, y + side / 2);
        page.expect_texts("#pixel", &[&format!("{x},{y}: expected 0 0 0 255 · actual 90 90 90 255")]);
    }
}

#[test]
fn the_readout_and_the_saved_file_hold_true_values() {
    let mut rng = Rng::with_seed(1);
    let faint = [(); 2].map(|()| RgbaImage::from_fn(9, 9, |_, _| Rgba([rng.u8(..), rng.u8(..), 7, rng.u8(1..40)])));
    let deep = [(); 2].map(|()| ImageBuffer::from_fn(9, 9, |_, _| Rgba([(); 4].map(|()| rng.u16(..)))));
    let bright = [12.5, 300.0].map(|light| Rgb32FImage::from_pixel(9, 9, Rgb([light, -0.25, 0.1])));
    let (_sandbox, mut page) = report_of(&[
        ("a.png", faint.clone().map(|picture| encoded(picture, ImageFormat::Png))),
        ("b.png", deep.clone().map(|picture| encoded(picture, ImageFormat::Png))),
        ("c.exr", bright.map(|picture| encoded(picture, ImageFormat::OpenExr))),
    ]);
    let mut expect_centre = |keys: &str, [expected, actual]: [String; 2]| {
        page.press(keys);
        page.click("#actual");
        page.expect_texts("#pixel", &[&format!("4,4: expected {expected} · actual {actual}")]);
        page.value("(({ href, text }) => [href, text])(document.querySelector('#save'))")
    };
    expect_centre("1", faint.map(|picture| picture[(4, 4)].0.map(|level| level.to_string()).join(" ")));
    let levels =
        deep.each_ref().map(|picture| picture[(4, 4)].0.map(|level| level.to_string()).join(" ") + " (16-bit)");
    let link = expect_centre("j", levels);
    let saved = BASE64_STANDARD.decode(link[0].as_str().unwrap().split_once(',').unwrap().1).unwrap();
    assert_eq!(image::load_from_memory(&saved).unwrap().as_rgba16(), Some(&deep[1]));
    let link = expect_centre("j", ["12.5", "300"].map(|light| format!("{light} -0.25 0.1 (linear)")));
    assert_eq!(link[1], "Save 8-bit preview");
}

#[test]
fn a_phone_has_a_list_buttons_and_a_line_to_drag() {
    let (sandbox, _) = reported(20);
    let mut page = Browser::open(&sandbox, PAGE, [375, 560]);
    page.expect(
        "[document.querySelector('#list').offsetHeight > 100, document.body.scrollWidth <= 375]",
        vec![true; 2],
    );
    ["#next", "#next", "#previous"].into_iter().for_each(|button| page.click(button));
    page.expect_texts("#place", &["2 of 25"]);
    page.click("[data-view=slider]");
    let [x, y] = page.centre("#divider");
    let width = page.value("document.querySelector('#stage').offsetWidth").as_f64().unwrap();
    page.drag([x, y], [x + width / 4.0, y]);
    page.expect("Math.round(getComputedStyle(document.querySelector('#actual')).clipPath.match(/([\\d.]+)%/)[1])", 75);
}
