//! The values behind the uniform names of Shadertoy, glslViewer and GLSL Sandbox.

use glam::{DVec3, DVec4};

use super::options::{CHANNELS, ShaderOptions};
use crate::frame::Size;
use crate::glsl::DeclaredUniform;
use crate::plan::{Builtin, Source, Value};
use crate::world::Animated;

const SAMPLE_RATE: f64 = 44_100.0;

/// The channel that a sampler is named after.
pub fn channel_named(name: &str) -> Option<usize> {
    let number = name.strip_prefix("iChannel").or(name.strip_prefix("u_tex"))?;
    number.parse().ok().filter(|number| *number < CHANNELS)
}

/// Whether `name` tells the size of this channel.
pub fn is_size_of_channel(name: &str, number: usize) -> bool {
    name == "iChannelResolution" || name == format!("u_tex{number}Resolution")
}

/// What a pass can know.
pub struct BuiltinUniforms<'a> {
    pub options: &'a ShaderOptions,
    pub size: Size,
    pub channel_sizes: [Option<Size>; CHANNELS],
}

impl BuiltinUniforms<'_> {
    /// The source of a uniform with one of the usual names.
    pub fn source(&self, uniform: &DeclaredUniform) -> Option<Source> {
        let ShaderOptions { mouse, date, .. } = *self.options;
        // Hosts differ in how many components they give these.
        let components = uniform.type_name.strip_prefix("vec").or(uniform.type_name.strip_prefix("ivec"));
        let vector = |value: DVec4| Some(Value(value.to_array().get(..components?.parse().ok()?)?.to_vec()).into());
        let size = sides(Some(self.size)).extend(0.0);
        let name = uniform.name.as_str();
        Some(match name {
            "iTime" | "iGlobalTime" | "u_time" | "time" => Builtin::Time.into(),
            "iTimeDelta" | "u_delta" => Builtin::FrameDuration.into(),
            "iFrameRate" => Builtin::FrameRate.into(),
            "iFrame" | "u_frame" => Builtin::Frame.into(),
            "iResolution" | "u_resolution" | "resolution" => vector(size)?,
            "iMouse" | "u_mouse" => vector(mouse.0)?,
            "mouse" => vector(mouse.0 / DVec4::new(size.x, size.y, size.x, size.y))?,
            "iDate" | "u_date" => Animated::timed(move |time| date.at(time)).into(),
            "iSampleRate" => SAMPLE_RATE.into(),
            "iChannelTime" => Value(vec![0.0; CHANNELS]).into(),
            "iChannelResolution" => Value(self.channel_sizes.map(|size| sides(size).to_array()).concat()).into(),
            _ => {
                let number = (0..CHANNELS).find(|&number| is_size_of_channel(name, number))?;
                vector(sides(self.channel_sizes[number]).extend(0.0))?
            }
        })
    }
}

fn sides(size: Option<Size>) -> DVec3 {
    size.map_or(DVec3::ZERO, |size| DVec3::new(size.width.into(), size.height.into(), 1.0))
}
