//! Sound 3D files that cannot be drawn: formats that are known and not read, and rigs with no meshes.

use std::path::Path;

use anyhow::{Error, Result};

use crate::Cause;
use crate::files::extension_of;

const SCENE: &str = "export it as GLB or FBX";
const SOLID: &str = "export it as 3MF or STL";
const POINTS: &str = "export it as PLY";

/// Each format's extensions, what it is, and what to do.
const FORMATS: &[(&[&str], &str, &str)] = &[
    (&["blend"], "a Blender file", SCENE),
    (&["max", "3ds"], "a 3ds Max file", SCENE),
    (&["ma", "mb"], "a Maya file", SCENE),
    (&["c4d"], "a Cinema 4D file", SCENE),
    (&["hip", "hiplc", "hipnc", "bgeo"], "a Houdini file", SCENE),
    (&["lwo", "lws", "lxo"], "a LightWave or Modo file", SCENE),
    (&["ztl", "zpr"], "a ZBrush file", SCENE),
    (&["skp"], "a SketchUp file", SCENE),
    (&["3dm"], "a Rhino file", SCENE),
    (&["dae"], "a Collada file", SCENE),
    (&["usd", "usda", "usdc", "usdz"], "a USD file", SCENE),
    (&["abc"], "an Alembic file", SCENE),
    (&["x3d", "wrl", "vrml"], "an X3D or VRML file", SCENE),
    (&["vox"], "a MagicaVoxel file", SCENE),
    (&["pmx", "pmd"], "a MikuMikuDance file", SCENE),
    (&["md2", "md3", "md5mesh", "iqm", "m3d", "ms3d", "b3d", "smd"], "a game engine's model", SCENE),
    (&["ifc", "rvt"], "a building model", SCENE),
    (&["step", "stp"], "a STEP file", SOLID),
    (&["iges", "igs"], "an IGES file", SOLID),
    (&["sldprt", "sldasm"], "a SolidWorks file", SOLID),
    (&["f3d", "f3z", "ipt", "iam", "dwg", "dxf"], "an Autodesk file", SOLID),
    (&["fcstd", "brep"], "a FreeCAD file", SOLID),
    (&["catpart", "catproduct", "x_t", "x_b", "jt"], "a CAD file", SOLID),
    (&["scad"], "an OpenSCAD file", SOLID),
    (&["amf", "off"], "an AMF or OFF mesh", SOLID),
    (&["las", "laz", "e57", "pcd"], "a point cloud", POINTS),
    (&["splat", "ksplat", "spz"], "a Gaussian splat file", POINTS),
];

/// The error for a file whose name says that it is in one of these formats.
pub(crate) fn unsupported(path: &Path) -> Option<Error> {
    let extension = extension_of(path);
    let (_, what, remedy) = FORMATS.iter().find(|(extensions, ..)| extensions.contains(&extension.as_str()))?;
    let message = format!("{} is {what}, a format that is not read; {remedy}", path.display());
    Some(crate::Error::new(Cause::Unsupported, message).into())
}

/// For a file with no meshes. Games keep clips and skeletons in files of their own, so those are not damaged.
pub(super) fn refuse_rig(has_animation: bool, has_skeleton: bool) -> Result<()> {
    let what = match (has_animation, has_skeleton) {
        (true, _) => "animation",
        (false, true) => "a skeleton",
        (false, false) => return Ok(()),
    };
    let message = format!("it has {what} but no meshes; draw the model that it moves, or export the two together");
    Err(crate::Error::new(Cause::Unsupported, message).into())
}
