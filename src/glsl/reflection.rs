//! What a user's shader declares and reads. Drivers report less: they keep unused members and drop unused names.

use std::collections::{BTreeMap, BTreeSet};

use super::outline::{Declaration, InterfaceBlock, Kind};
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
    /// Of each struct by its type, and of each block by its name and its instance's.
    fields: BTreeMap<String, Vec<DeclaredUniform>>,
    /// The parts of uniforms that it names by literal indices, such as `lights[2].color`.
    pub elements: BTreeSet<String>,
    /// The uniforms that it indexes in any other way.
    pub indexed: BTreeSet<String>,
    /// Its subroutine uniforms, each with the functions that it can stand for.
    pub subroutines: BTreeMap<String, Vec<String>>,
    /// Its `in` and `attribute` variables.
    pub inputs: Vec<String>,
    /// Its `out` variables, with their types.
    pub outputs: Vec<(String, String)>,
    /// Whether it is known to give one colour, with an alpha of 1.
    pub is_opaque: bool,
    /// The length of its `gl_ClipDistance`.
    pub clip_distances: u32,
    /// Whether it takes more of `gl_VertexID` than one bit for each axis, so that four corners may not be all it has.
    pub counts_vertices: bool,
    /// The invocations along each side of a compute shader's work group.
    pub local_size: [u32; 3],
    pub as_es: Option<Listing>,
}

#[derive(Clone, Debug)]
pub struct DeclaredUniform {
    pub name: String,
    /// `uniform` or `buffer` for a block.
    pub type_name: String,
    /// The words before its type, such as an image's format.
    pub qualifiers: Vec<String>,
    /// Of an array.
    pub length: Option<usize>,
    pub is_sampler: bool,
    /// Of an image or a storage block.
    pub is_read_only: bool,
    pub has_initializer: bool,
}

/// A uniform block or a storage block.
#[derive(Clone, Debug)]
pub struct DeclaredBlock {
    pub name: String,
    pub instance: Option<String>,
    pub is_storage: bool,
    pub is_array: bool,
    pub is_used: bool,
}

impl DeclaredUniform {
    pub fn takes_numbers(&self) -> bool {
        !self.is_sampler && !self.is_image() && !matches!(&*self.type_name, "uniform" | "buffer")
    }

    /// Whether it is a scalar, a vector or a matrix, or an array of them.
    pub fn is_numeric(&self) -> bool {
        super::zeroes::is_numeric(&self.type_name)
    }

    pub fn is_image(&self) -> bool {
        ["image", "iimage", "uimage"].iter().any(|family| self.type_name.starts_with(family))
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
            is_read_only: uniform.has_qualifier("readonly", &code.tokens) || is_only_loaded(code, uniform),
            has_initializer: uniform.initializer.is_some(),
        };
        let mut uniforms: Vec<_> = code.globals_marked("uniform").map(describe).collect();
        let (mut blocks, mut fields) = (Vec::new(), BTreeMap::new());
        for global in code.outline.globals() {
            if let Kind::Struct { members } = &global.kind {
                fields.insert(global.name.to_string(), members.iter().map(describe).collect());
            }
        }
        for InterfaceBlock { head, members, instance, is_array } in &code.outline.blocks {
            let Some(kind) = ["uniform", "buffer"].into_iter().find(|word| head.has_qualifier(word, &code.tokens))
            else {
                continue;
            };
            let whole = DeclaredUniform { type_name: kind.to_owned(), is_sampler: false, ..describe(head) };
            let (instance, is_storage) = (instance.as_deref().map(str::to_owned), kind == "buffer");
            let is_used = members.iter().any(|member| used.contains(&*member.name));
            uniforms.extend(members.iter().filter(|_| !is_storage).map(describe));
            for name in instance.iter().chain([&whole.name]).filter(|_| !is_storage) {
                fields.insert(name.clone(), members.iter().map(describe).collect());
            }
            uniforms.extend(instance.clone().map(|name| DeclaredUniform { name, ..whole.clone() }));
            blocks.push(DeclaredBlock { name: whole.name.clone(), instance, is_storage, is_array: *is_array, is_used });
            uniforms.push(whole);
        }
        uniforms.sort_by(|first, second| first.name.cmp(&second.name));
        let (mut elements, mut indexed) = (BTreeSet::new(), BTreeSet::new());
        for at in code.functions().flat_map(|(_, body)| body).filter(|&at| find(&uniforms, code.text(at)).is_some()) {
            let end = end_of_path(code, at + 1);
            let path: String = (at..end).map(|at| code.text(at)).collect();
            if code.text(end) == "[" {
                indexed.insert(code.text(at).to_owned());
            } else if path.contains('[') {
                elements.insert(path);
            }
        }
        let clip_length = |at: usize| {
            let inside = count(at + 2..*code.outline.matching.get(at + 1)?)?;
            // A declaration gives the length, and anything else an index.
            Some(inside.saturating_add((code.text(at.wrapping_sub(1)) != "float").into()))
        };
        let clips = code.places_of("gl_ClipDistance").filter(|_| used.contains("gl_ClipDistance"));
        let clip_distances = clips.filter_map(clip_length).max().unwrap_or(0);
        let side = |name| {
            let at = code.places_of(name).next()?;
            count(at + 2..code.outline.find(&code.tokens, at, &[","]))
        };
        let subroutines = uniforms.iter().filter(|it| it.qualifiers.iter().any(|word| word == "subroutine"));
        let inputs = code.globals_marked("in").chain(code.globals_marked("attribute"));
        Self {
            subroutines: subroutines.map(|it| (it.name.clone(), subroutines_of(code, &it.type_name))).collect(),
            elements,
            indexed,
            inputs: inputs.map(|input| input.name.to_string()).collect(),
            outputs: code.globals_marked("out").map(|it| (it.name.to_string(), it.type_name.to_string())).collect(),
            local_size: ["local_size_x", "local_size_y", "local_size_z"].map(|name| side(name).unwrap_or(1).max(1)),
            is_opaque: super::outputs::is_opaque(code),
            clip_distances,
            counts_vertices: used.contains("gl_VertexID")
                && !code.places_of("gl_VertexID").all(|at| picks_a_bit(code, at)),
            names,
            used,
            uniforms,
            blocks,
            fields,
            as_es,
        }
    }

    /// The innermost field that `name` reaches, or its uniform, and the first field of `name` that was not found.
    pub fn field<'n>(&self, name: &'n str) -> Option<(&DeclaredUniform, Option<&'n str>)> {
        let mut reached = self.uniform(name)?;
        for field in name.split('.').skip(1).map(variable_of) {
            let owner = if reached.type_name == "uniform" { &reached.name } else { &reached.type_name };
            match self.fields.get(owner).and_then(|fields| fields.iter().find(|it| it.name == field)) {
                Some(inner) => reached = inner,
                None => return Some((reached, Some(field))),
            }
        }
        Some((reached, None))
    }

    /// The uniform that `name` is part of.
    pub fn uniform(&self, name: &str) -> Option<&DeclaredUniform> {
        find(&self.uniforms, variable_of(name))
    }
}

/// The functions that are marked with a type of subroutine.
fn subroutines_of(code: &Code, type_name: &str) -> Vec<String> {
    let function = |at: usize| {
        let close = code.outline.matching[at + 1];
        let parameters = (close..code.tokens.len()).find(|&at| code.text(at) == "(")?;
        (at..close).any(|at| code.text(at) == type_name).then(|| code.text(parameters - 1).to_owned())
    };
    code.places_of("subroutine").filter(|&at| code.text(at + 1) == "(").filter_map(function).collect()
}

/// Whether the word at `at` stands in one of the usual ways to take one of its two lowest bits.
fn picks_a_bit(code: &Code, at: usize) -> bool {
    let is_cast = matches!(code.text(at.wrapping_sub(2)), "int" | "uint") && code.text(at + 1) == ")";
    let (before, after) = if is_cast { (at.wrapping_sub(3), at + 2) } else { (at.wrapping_sub(1), at + 1) };
    let operation = (code.text(after), code.text(after + 1).trim_end_matches(['u', 'U']));
    matches!(code.text(before), "(" | "," | "=")
        && matches!(operation, ("&" | ">>" | "<<", "1") | ("&" | "%" | "/", "2"))
}

/// The place after the fields and literal indices that start at `at`.
fn end_of_path(code: &Code, mut at: usize) -> usize {
    loop {
        at += match code.text(at) {
            "." => 2,
            "[" if code.text(at + 1).parse::<u32>().is_ok() && code.text(at + 2) == "]" => 3,
            _ => return at,
        };
    }
}

/// Whether it is an image that the shader only ever loads from.
fn is_only_loaded(code: &Code, uniform: &Declaration) -> bool {
    let mut uses = code.functions().flat_map(|(_, body)| body).filter(|&at| code.text(at) == &*uniform.name);
    uniform.type_name.contains("image") && uses.all(|at| matches!(code.text(at - 2), "imageLoad" | "imageSize"))
}

fn find<'a>(uniforms: &'a [DeclaredUniform], name: &str) -> Option<&'a DeclaredUniform> {
    uniforms.binary_search_by_key(&name, |uniform| &uniform.name).ok().map(|at| &uniforms[at])
}
