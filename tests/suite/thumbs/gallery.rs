//! The gallery, in Chromium.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;

#[test]
fn the_gallery_shows_filters_and_keeps_names_as_text() {
    let sandbox = Sandbox::for_browser();
    many_pictures(&sandbox, 300);
    let names = [&b"!<img src=x onerror=alert(1)>.png"[..], b"!#?%20\"'&.png", b"!caf\xe9.png", b"javascript:a.png"];
    names.iter().for_each(|name| _ = sandbox.write(sandbox.path("in").join(OsStr::from_bytes(name)), png(RED)));
    sandbox.write("in/!</script><b>.stl", "");
    sandbox.write("in/square.obj", PAINTED_SQUARE);
    sandbox.write("in/square.blend", "BLENDER");
    sandbox.fail("thumbs in --out out --size 16,32 --gallery", 1);
    assert_eq!(sandbox.drive("out/index.html", "thumbs/drive.js"), "every step worked");
}
