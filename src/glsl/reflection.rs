//! What a user's shader declares and reads. Drivers report less: they keep unused members and drop unused names.

use std::collections::BTreeSet;

use super::outline::{Declaration, InterfaceBlock};
use super::trip_count::LoopAnalysis;
use super::{Code, Listing, variable_of};

/// Of the shader as the user wrote it. It is empty for a built-in shader.
#[derive(Debug, Default)]
pub struct Reflection {
    /// Every identifier, whether or not the compiler keeps it.
    pub names: BTreeSet<String>,
    /// The words that `main` leads to.
    pub used: BTreeSet<String>,
    /// In the order of their names. The members, names and instances of blocks are among them.
    pub uniforms: Vec<DeclaredUniform>,
    pub blocks: Vec<DeclaredBlock>,
    /// The elements of uniforms that it names by a literal index, such as `weights[2]`.
    pub elements: BTreeSet<String>,
    /// Its `in` variables.
    pub inputs: Vec<String>,
    /// Its `out` variables, with their types.
    pub outputs: Vec<(String, String)>,
    /// The invocations along each side of a compute shader's work group.
    pub local_size: [u32; 3],
    pub as_es: Option<Listing>,
}

#[derive(Clone, Debug)]
pub struct DeclaredUniform {
    pub name: String,
    /// `uniform` or `buffer` for a block.
    pub type_name: String,
    /// The words before its type, such as `readonly` and an image's format.
    pub qualifiers: Vec<String>,
    /// Of an array.
    pub length: Option<usize>,
    pub is_sampler: bool,
    pub has_initializer: bool,
}

/// A uniform block or a storage block.
#[derive(Clone, Debug)]
pub struct DeclaredBlock {
    pub name: String,
    pub instance: Option<String>,
    pub is_storage: bool,
    pub is_used: bool,
}

impl DeclaredUniform {
    pub fn is_read_only(&self) -> bool {
        self.qualifiers.iter().any(|word| word == "readonly")
    }

    pub fn is_image(&self) -> bool {
        self.type_name.trim_start_matches(['u']).starts_with("image") || self.type_name.starts_with("iimage")
    }
}

impl Reflection {
    pub(super) fn of(code: &mut Code) -> Self {
        let (names, as_es, code) = (std::mem::take(&mut code.identifiers), code.as_es.take(), &*code);
        let (used, analysis) = (code.words_in_use(), LoopAnalysis::new(code));
        let count = |range| analysis.value(range).map(|number| number.as_float() as u32);
        let describe = |uniform: &Declaration| DeclaredUniform {
            name: uniform.name.to_string(),
            type_name: uniform.type_name.to_string(),
            qualifiers: uniform.qualifiers.clone().map(|at| code.text(at).to_owned()).collect(),
            length: uniform.lengths.first().cloned().and_then(count).map(|length| length as usize),
            is_sampler: uniform.type_name.contains("sampler"),
            has_initializer: uniform.initializer.is_some(),
        };
        let mut uniforms: Vec<_> = code.globals_marked("uniform").map(describe).collect();
        let mut blocks = Vec::new();
        for InterfaceBlock { head, members, instance } in &code.outline.blocks {
            let Some(kind) = ["uniform", "buffer"].into_iter().find(|word| head.has_qualifier(word, &code.tokens))
            else {
                continue;
            };
            let whole = DeclaredUniform { type_name: kind.to_owned(), is_sampler: false, ..describe(head) };
            let (instance, is_storage) = (instance.as_deref().map(str::to_owned), kind == "buffer");
            let is_used = members.iter().any(|member| used.contains(&*member.name));
            uniforms.extend(members.iter().filter(|_| !is_storage).map(describe));
            uniforms.extend(instance.clone().map(|name| DeclaredUniform { name, ..whole.clone() }));
            blocks.push(DeclaredBlock { name: whole.name.clone(), instance, is_storage, is_used });
            uniforms.push(whole);
        }
        uniforms.sort_by(|first, second| first.name.cmp(&second.name));
        let in_functions = code.functions().flat_map(|(_, body)| body);
        let is_indexed = |&at: &usize| {
            code.text(at + 1) == "[" && code.text(at + 3) == "]" && find(&uniforms, code.text(at)).is_some()
        };
        let side = |name| {
            let at = code.places_of(name).next()?;
            count(at + 2..code.outline.find(&code.tokens, at, &[","]))
        };
        Self {
            elements: in_functions
                .filter(is_indexed)
                .map(|at| format!("{}[{}]", code.text(at), code.text(at + 2)))
                .collect(),
            inputs: code.globals_marked("in").map(|input| input.name.to_string()).collect(),
            outputs: code.globals_marked("out").map(|it| (it.name.to_string(), it.type_name.to_string())).collect(),
            local_size: ["local_size_x", "local_size_y", "local_size_z"].map(|name| side(name).unwrap_or(1).max(1)),
            names,
            used,
            uniforms,
            blocks,
            as_es,
        }
    }

    /// The uniform that `name` is part of.
    pub fn uniform(&self, name: &str) -> Option<&DeclaredUniform> {
        find(&self.uniforms, variable_of(name))
    }
}

fn find<'a>(uniforms: &'a [DeclaredUniform], name: &str) -> Option<&'a DeclaredUniform> {
    uniforms.binary_search_by_key(&name, |uniform| &uniform.name).ok().map(|at| &uniforms[at])
}
