//! The pictures that a model's materials read.

/// A picture as its file holds it. It is decoded later, at no more than the size that is needed.
#[derive(Clone, Debug)]
pub struct EncodedImage {
    /// For messages.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl EncodedImage {
    pub fn new(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), bytes }
    }

    /// Stands for a picture that the model names and does not have. Its loader has warned of it.
    pub fn missing(name: impl Into<String>) -> Self {
        Self::new(name, Vec::new())
    }

    pub fn is_missing(&self) -> bool {
        self.bytes.is_empty()
    }
}
