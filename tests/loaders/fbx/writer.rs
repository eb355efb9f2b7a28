//! Writes small text FBX files. Properties are given as `Name=1,2,3; Other=4`.

use std::fmt::Write;

use super::*;

pub const BLENDER: &str = "Blender (stable FBX IO) - 5.0.1 - 5.14.0";
pub const SDK: &str = "FBX SDK/FBX Plugins version 2020.3";
const SECOND: f64 = 46_186_158_000.0;

#[derive(Default)]
pub struct Fbx {
    creator: &'static str,
    pub settings: &'static str,
    objects: String,
    connections: String,
    count: usize,
}

fn properties(list: &str) -> String {
    let line = |(name, value): (&str, &str)| format!("P: \"{}\", \"\", \"\", \"A\",{value}\n", name.trim());
    format!(
        "Properties70: {{\n{}}}\n",
        list.split(';').filter_map(|it| it.split_once('=')).map(line).collect::<String>()
    )
}

pub fn array(name: &str, values: &str) -> String {
    format!("{name}: *{} {{\na: {values}\n}}\n", values.split(',').count())
}

/// A value for each corner.
pub fn layer(kind: &str, number: usize, name: &str, values: String) -> String {
    format!(
        "LayerElement{kind}: {number} {{\nName: \"{name}\"\nMappingInformationType: \"ByPolygonVertex\"\n\
         ReferenceInformationType: \"Direct\"\n{values}}}\n"
    )
}

impl Fbx {
    pub fn by(creator: &'static str) -> Self {
        Self { creator, ..Self::default() }
    }

    /// `head` is such as `Model::Name:Mesh`. Returns the object's id.
    pub fn add(&mut self, head: &str, list: &str, body: &str) -> usize {
        self.count += 1;
        let ((class, _), (name, kind)) = (head.split_once(':').unwrap(), head.rsplit_once(':').unwrap());
        let (id, list) = (self.count, properties(list));
        let name = name.replace("AnimationStack", "AnimStack");
        writeln!(self.objects, "{class}: {id}, \"{name}\", \"{kind}\" {{\n{list}{body}\n}}").unwrap();
        id
    }

    /// To one of the parent's properties, or with `""` to the parent itself.
    pub fn link(&mut self, child: usize, parent: usize, property: &str) -> usize {
        match property {
            "" => writeln!(self.connections, "C: \"OO\",{child},{parent}"),
            _ => writeln!(self.connections, "C: \"OP\",{child},{parent},\"{property}\""),
        }
        .unwrap();
        child
    }

    pub fn child(&mut self, parent: usize, head: &str, list: &str, body: &str) -> usize {
        let child = self.add(head, list, body);
        self.link(child, parent, "")
    }

    /// The unit square that faces +Z. Returns the ids of its node and its geometry.
    pub fn square(&mut self, parent: usize, name: &str, list: &str, layers: &str) -> (usize, usize) {
        let node = self.child(parent, &format!("Model::{name}:Mesh"), list, "");
        let shape = array("Vertices", "0,0,0,1,0,0,1,1,0,0,1,0") + &array("PolygonVertexIndex", "0,1,2,-4");
        let normals = layer("Normal", 0, "", array("Normals", "0,0,1,0,0,1,0,0,1,0,0,1"));
        (node, self.child(node, "Geometry::Square:Mesh", "", &(shape + &normals + layers)))
    }

    /// Returns the id of its layer.
    pub fn take(&mut self, name: &str, [start, stop]: [f64; 2]) -> usize {
        let span = format!("LocalStart={}; LocalStop={}", start * SECOND, stop * SECOND);
        let stack = self.add(&format!("AnimationStack::{name}:"), &span, "");
        self.child(stack, "AnimationLayer::Base:", "", "")
    }

    /// Animates the first number of a property in straight lines through pairs of seconds and values.
    pub fn animate(&mut self, layer: usize, target: usize, property: &str, keys: &[[f64; 2]]) {
        let channel = self.child(layer, "AnimationCurveNode::Channel:", "", "");
        self.link(channel, target, property);
        if keys.is_empty() {
            return;
        }
        let column = |at: usize, unit| keys.iter().map(|key| f64::to_string(&(key[at] * unit))).collect::<Vec<_>>();
        let body = [
            array("KeyTime", &column(0, SECOND).join(",")),
            array("KeyValueFloat", &column(1, 1.0).join(",")),
            array("KeyAttrFlags", "4"),
            array("KeyAttrDataFloat", "0,0,0,0"),
            array("KeyAttrRefCount", &keys.len().to_string()),
        ];
        let curve = self.add("AnimationCurve::Curve:", "", &body.concat());
        self.link(curve, channel, "d|X");
    }

    /// Beside it is `a.png`.
    pub fn play(&self, clip: Clip) -> Loaded {
        let Self { creator, objects, connections, .. } = self;
        let text = format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\nCreator: \"{creator}\"\n}}\n\
             GlobalSettings: {{\n{}}}\nObjects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n",
            properties(self.settings)
        );
        let sandbox = Sandbox::new();
        sandbox.write("a.png", png([128, 128, 255, 255]));
        try_load(&sandbox.write("a.fbx", text), &Selection { clip, ..Selection::default() }).unwrap()
    }

    pub fn load(&self) -> Loaded {
        self.play(Clip::First)
    }
}

/// The names of the nodes that have parts.
pub fn drawn(loaded: &Loaded) -> Vec<&str> {
    loaded.model.parts.iter().map(|part| &*loaded.model.nodes[part.node.unwrap()].name).collect()
}
