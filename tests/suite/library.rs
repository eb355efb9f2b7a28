//! The library, as a host program uses it.

use glow::HasContext;
use rtt_render::glam::DVec3;
use rtt_render::{Cause, Device, Options, Player, Renderer, Size};
use surfman::mesa_surfaceless::connection::Connection;
use surfman::{ContextAttributeFlags, ContextAttributes, GLVersion};

use crate::support::{Sandbox, fixture};

fn small() -> Options {
    Options { size: Some(Size::new(64, 36)), ..Options::default() }
}

#[test]
fn frames_come_in_any_order_and_match_the_binary() {
    let sandbox = Sandbox::new();
    sandbox.run("@examples/trails.toml --size 64x36 --frames 10 --out all/");
    let plan = rtt_render::load(Some(&fixture("examples/trails.toml")), &small()).unwrap();
    let mut player = Renderer::new(Device::Auto).unwrap().play(&plan).unwrap();
    for index in [4, 5, 9, 2, 2, 0] {
        let expected = sandbox.picture(&format!("all/frame_{index:04}.png"));
        assert_eq!(player.frame(index).unwrap().image.into_rgba8(), expected, "frame {index}");
    }
}

#[test]
fn a_host_can_use_its_own_context_between_frames() {
    let plan = rtt_render::load(Some(&fixture("examples/trails.toml")), &small()).unwrap();
    let mut undisturbed = Renderer::new(Device::Auto).unwrap().play(&plan).unwrap();
    let expected: Vec<_> = (0..4).map(|index| undisturbed.frame(index).unwrap().image).collect();

    let connection = Connection::new().unwrap();
    let device = connection.create_device(&connection.create_low_power_adapter().unwrap()).unwrap();
    let attributes = ContextAttributes { version: GLVersion::new(3, 3), flags: ContextAttributeFlags::empty() };
    let mut context = device.create_context(&device.create_context_descriptor(&attributes).unwrap(), None).unwrap();
    // SAFETY: the host's context is current, and the library must leave it so.
    unsafe {
        let gl = glow::Context::from_loader_function(|name| device.get_proc_address(&context, name));
        let texture = gl.create_texture().unwrap();
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        let mut player = Renderer::new(Device::Auto).unwrap().play(&plan).unwrap();
        for (index, expected) in (0..).zip(&expected) {
            gl.pixel_store_i32(glow::PACK_ROW_LENGTH, 7 + index);
            gl.color_mask(false, true, false, false);
            assert_eq!(&player.frame(index as u32).unwrap().image, expected);
            assert_eq!(gl.get_parameter_i32(glow::PACK_ROW_LENGTH), 7 + index);
        }
        drop((player, undisturbed));
        assert!(gl.is_texture(texture));
    }
    device.destroy_context(&mut context).unwrap();
}

#[test]
fn a_failed_set_up_leaves_the_renderer_usable() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", "void main() { broken }");
    let broken =
        rtt_render::load(Some(&sandbox.write("s.toml", "passes = [{ shader = 'a.frag' }]")), &small()).unwrap();
    let (renderer, plan) = (Renderer::new(Device::Auto).unwrap(), rtt_render::load(None, &small()).unwrap());
    assert_eq!(renderer.play(&broken).err().unwrap().cause(), Cause::Render);
    assert_eq!(renderer.play(&plan).unwrap().frame(0).unwrap().image.into_rgba8(), sandbox.snapshot("--size 64x36"));
}

#[test]
fn a_player_outlives_its_plan_and_its_renderer() {
    struct Host {
        player: Player,
    }
    fn host() -> Host {
        let plan = rtt_render::load(None, &small()).unwrap();
        Host { player: Renderer::new(Device::Auto).unwrap().play(&plan).unwrap() }
    }
    assert_eq!(host().player.frame(0).unwrap().image.into_rgba8(), Sandbox::new().snapshot("--size 64x36"));
}

#[test]
fn a_picture_without_its_model_is_a_blank_error() {
    let mut options = small();
    (options.model.framing.eye, options.model.framing.target) = (Some(DVec3::Z * 1e4), Some(DVec3::Z * 2e4));
    let plan = rtt_render::load(Some(&fixture("models/awkward/clean.stl")), &options).unwrap();
    let error = Renderer::new(Device::Auto).unwrap().play(&plan).unwrap().frame(0).unwrap_err();
    assert_eq!(error.cause(), Cause::Blank);
}

#[test]
fn nothing_of_one_plan_shows_in_the_next() {
    let (sandbox, renderer) = (Sandbox::new(), Renderer::new(Device::Auto).unwrap());
    let pixel_of = |first_pass: &str| {
        let scene = format!("targets.a = {{}}\npasses = [{{ target = 'a', {first_pass} }}, {{ texture = 'a' }}]");
        let plan = rtt_render::load(Some(&sandbox.write("s.toml", scene)), &small()).unwrap();
        renderer.play(&plan).unwrap().frame(0).unwrap().image.into_rgba8()[(32, 18)].0
    };
    for untouched in ["clear = false", "clear = false, once = true"] {
        assert_eq!(pixel_of("clear = '#ff0000'"), [255, 0, 0, 255]);
        assert_eq!(pixel_of(untouched), [0; 4], "{untouched}");
    }
}
