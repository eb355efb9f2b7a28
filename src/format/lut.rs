//! Colour lookup tables in the `.cube` format of Adobe and DaVinci Resolve.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};

use crate::assets::Assets;

const MAX_SIDE: u32 = 256;
const MAX_BYTES: u64 = 512 << 20;

pub struct Lut {
    pub side: u32,
    /// Red changes fastest, and then green.
    pub colors: Vec<[f32; 3]>,
}

pub fn read(path: &Path, assets: &Assets) -> Result<Lut> {
    assets.open(path)?;
    let (text, name) = (assets.text_within(path, MAX_BYTES, "a LUT")?, path.display());
    let mut lut = Lut { side: 0, colors: Vec::new() };
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        let words: Vec<_> = line.split('#').next().unwrap_or_default().split_whitespace().collect();
        let is_usual = read_line(&words, &mut lut).map_err(|error| anyhow!("{name}, line {number}: {error}"))?;
        if !is_usual {
            assets.warn(format!("{name} is for inputs other than 0 to 1; its shader must scale them to that range"));
        }
    }
    ensure!(lut.side > 0, "{name} has no LUT_3D_SIZE; give a 3D LUT in the .cube format");
    let (found, needed) = (lut.colors.len(), lut.side.pow(3) as usize);
    ensure!(found == needed, "{name} has {found} colours, and its size needs {needed}; export it again");
    Ok(lut)
}

/// Returns false for a line that gives the inputs another range than 0 to 1.
fn read_line(words: &[&str], lut: &mut Lut) -> Result<bool> {
    let Some((first, rest)) = words.split_first() else { return Ok(true) };
    let is_keyword = |keyword: &str| first.eq_ignore_ascii_case(keyword);
    let numbers = |words: &[&str]| {
        let number = |word: &&str| word.parse().ok().filter(|number: &f32| number.is_finite());
        let fault = |word| anyhow!("`{word}` is not a number; write them as in 0.25 0.5 1.0");
        words.iter().map(|word| number(word).ok_or_else(|| fault(word))).collect::<Result<Vec<_>>>()
    };
    if is_keyword("LUT_1D_SIZE") {
        bail!("this is a 1D LUT, or has one as a shaper; export it as a 3D LUT alone");
    } else if is_keyword("LUT_3D_SIZE") {
        let side = rest.concat().parse().ok().filter(|side| rest.len() == 1 && (2..=MAX_SIDE).contains(side));
        lut.side = side.ok_or_else(|| anyhow!("the size must be from 2 to {MAX_SIDE}; export it again"))?;
    } else if is_keyword("DOMAIN_MIN") || is_keyword("DOMAIN_MAX") {
        return Ok(numbers(rest)? == [f32::from(is_keyword("DOMAIN_MAX")); 3]);
    } else if is_keyword("LUT_3D_INPUT_RANGE") {
        return Ok(numbers(rest)? == [0.0, 1.0]);
    } else if !lut.colors.is_empty() || !first.starts_with(char::is_alphabetic) {
        let color = numbers(words)?.try_into();
        lut.colors.push(color.map_err(|_| anyhow!("a colour has three numbers; export the LUT again"))?);
        ensure!(lut.colors.len() <= MAX_SIDE.pow(3) as usize, "there are too many colours; export it again");
    }
    Ok(true)
}
