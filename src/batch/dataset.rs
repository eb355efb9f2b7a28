//! What a training set needs beside colour: masks, and the camera of each view.

use std::path::Path;

use anyhow::Result;
use glam::DMat4;
use image::{DynamicImage, GrayImage, Luma};
use serde_json::{Value, json};

use super::recipe::{Recipe, Shot, layer_name, with_ending};
use crate::input::Kind;
use crate::input::model::Layer;
use crate::world::{Animated, Camera, Lens};

const VERSION: u32 = 1;

/// 255 where a layer has a surface, and 0 elsewhere.
pub(super) fn mask(layer: &DynamicImage) -> DynamicImage {
    let floats = layer.as_rgba32f().expect("layers are drawn as floats");
    GrayImage::from_fn(layer.width(), layer.height(), |x, y| Luma([(floats[(x, y)][3] * 255.0 + 0.5) as u8])).into()
}

/// The JSON that gives the camera, and the files, of each view of `input`.
pub(super) fn cameras(
    recipe: &Recipe,
    input: &Path,
    camera: &dyn Fn(&Shot) -> Result<Animated<Camera>>,
) -> Result<String> {
    let (shots, file_name) = (recipe.shots(Kind::Model), Path::new(input.file_name().unwrap_or_default()));
    let (mut views, timeline) = (Vec::new(), recipe.options().timeline);
    for of_view in shots.chunk_by(Shot::shares_view_with) {
        let (camera, frame_count) = (camera(&of_view[0])?, recipe.frames().len());
        for (position, color) in of_view.iter().take_while(|shot| shot.layer == Layer::Color).enumerate() {
            let time = timeline.time_of(color.frames.start.into());
            let mut view = describe(camera.at(time), color, time);
            for shot in of_view[position..].iter().step_by(frame_count) {
                view[layer_name(shot.layer)] = with_ending(file_name, &shot.ending).to_string_lossy().into();
            }
            views.push(view);
        }
    }
    Ok(format!("{:#}\n", json!({ "version": VERSION, "views": views })))
}

fn describe(camera: Camera, shot: &Shot, time: f64) -> Value {
    let rows = |matrix: DMat4| matrix.transpose().to_cols_array_2d();
    let projection = camera.lens.projection(shot.size.aspect());
    let [cx, cy] = [shot.size.width, shot.size.height].map(|side| f64::from(side) / 2.0);
    let (lens, near, far) = match camera.lens {
        Lens::Perspective { near, far, .. } => ("perspective", near, far),
        Lens::Orthographic { near, far, .. } => ("orthographic", near, far),
    };
    json!({
        "width": shot.size.width,
        "height": shot.size.height,
        "time": time,
        "lens": lens,
        "near": near,
        "far": far,
        "fx": projection.x_axis.x * cx,
        "fy": projection.y_axis.y * cy,
        "cx": cx,
        "cy": cy,
        "world_to_camera": rows(camera.view),
        "camera_to_world": rows(camera.view.inverse()),
        "projection": rows(projection),
    })
}
