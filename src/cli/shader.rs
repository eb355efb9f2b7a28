//! The flags for shaders.

use std::path::PathBuf;

use clap::Args;
use rtt_render::input::shader::{ChannelFilter, Date, Mouse, ShaderOptions};
use rtt_render::world::Wrap;

use super::settings::one_of;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Shaders")]
pub struct ShaderArgs {
    /// Which shader of a Shadertoy export to draw: its number, id or name
    #[arg(long, value_name = "WHICH")]
    shader: Option<String>,
    /// What iChannel0 or u_tex0 reads: a picture, cube:FILE, keyboard or none. A picture also sets the default size
    #[arg(long, value_name = "FILE")]
    channel0: Option<PathBuf>,
    /// What iChannel1 or u_tex1 reads
    #[arg(long, value_name = "FILE")]
    channel1: Option<PathBuf>,
    /// What iChannel2 or u_tex2 reads
    #[arg(long, value_name = "FILE")]
    channel2: Option<PathBuf>,
    /// What iChannel3 or u_tex3 reads
    #[arg(long, value_name = "FILE")]
    channel3: Option<PathBuf>,
    /// How those channels are filtered [default: as the input says, else mipmap]
    #[arg(long, value_name = "FILTER", value_parser = one_of(&[("nearest", ChannelFilter::Nearest), ("linear", ChannelFilter::Linear), ("mipmap", ChannelFilter::Mipmap)]))]
    channel_filter: Option<ChannelFilter>,
    /// What those channels give past their edges [default: as the input says, else repeat]
    #[arg(long, value_name = "WRAP", value_parser = one_of(&[("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)]))]
    channel_wrap: Option<Wrap>,
    /// The folder with Shadertoy's stock textures [default: the export's own]
    #[arg(long, value_name = "DIR", aliases = ["media-dir", "textures"])]
    media: Option<PathBuf>,
    /// Where the mouse is held down, in pixels from the lower left, or all four numbers of iMouse [default: 0,0,0,0]
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true)]
    mouse: Option<Mouse>,
    /// The date at time 0, such as 2024-03-31T18:30:00 [default: 2000-01-01]
    #[arg(long, value_name = "DATE")]
    date: Option<Date>,
    /// Use the shader's alpha, rather than make every pixel opaque
    #[arg(long)]
    keep_alpha: bool,
}

impl ShaderArgs {
    pub fn options(&self) -> ShaderOptions {
        let channels = [&self.channel0, &self.channel1, &self.channel2, &self.channel3];
        ShaderOptions {
            pick: self.shader.clone(),
            channels: channels.map(|channel| channel.clone().map(Into::into)),
            filter: self.channel_filter,
            wrap: self.channel_wrap,
            media: self.media.clone(),
            mouse: self.mouse.unwrap_or_default(),
            date: self.date.unwrap_or_default(),
            keep_alpha: self.keep_alpha,
        }
    }
}
