//! Accessors: packed, interleaved, quantised or sparse numbers, read as floats or as indices.

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;

use super::buffers::{Data, Span};
use super::schema::{Accessor, Sparse, item};

const BYTE: u32 = 5120;
const UNSIGNED_BYTE: u32 = 5121;
const SHORT: u32 = 5122;
const UNSIGNED_SHORT: u32 = 5123;
const INT: u32 = 5124;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

/// What an accessor's numbers are read as.
trait Number: Pod {
    /// The component type that needs no conversion.
    const STORED_AS: u32;
    fn from_integer(value: i64, normalizer: Option<f32>) -> Self;
    fn from_float(value: f32) -> Self;
}

impl Number for f32 {
    const STORED_AS: u32 = FLOAT;
    fn from_integer(value: i64, normalizer: Option<f32>) -> Self {
        normalizer.map_or(value as f32, |most| (value as f32 / most).max(-1.0))
    }
    fn from_float(value: f32) -> Self {
        value
    }
}

impl Number for u32 {
    const STORED_AS: u32 = UNSIGNED_INT;
    fn from_integer(value: i64, _: Option<f32>) -> Self {
        value as u32
    }
    fn from_float(value: f32) -> Self {
        value as u32
    }
}

impl Accessor {
    /// The numbers in one element.
    pub fn width(&self) -> Result<usize> {
        Ok(match self.shape.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            shape => bail!("the type {shape:?} is of no use here; export it again"),
        })
    }

    /// The integer that stands for 1, if the accessor's numbers are fractions.
    ///
    /// `fraction` says that they are, for colours and weights, where exporters forget to.
    pub fn normalizer(&self, fraction: bool) -> Option<f32> {
        let most = match self.component_type {
            BYTE => 127.0,
            UNSIGNED_BYTE => 255.0,
            SHORT => 32767.0,
            UNSIGNED_SHORT => 65535.0,
            _ => return None,
        };
        (self.normalized || fraction).then_some(most)
    }
}

/// How the numbers of one element are stored.
#[derive(Clone, Copy)]
struct Layout {
    component: u32,
    width: usize,
    normalizer: Option<f32>,
}

impl Layout {
    fn size(self) -> Result<usize> {
        Ok(self.width
            * match self.component {
                BYTE | UNSIGNED_BYTE => 1,
                SHORT | UNSIGNED_SHORT => 2,
                INT | UNSIGNED_INT | FLOAT => 4,
                other => bail!("{other} is not a component type; export it again"),
            })
    }

    fn convert<T: Number>(self, bytes: &[u8], stride: usize, out: &mut [T]) {
        let integer = |value: i64| T::from_integer(value, self.normalizer);
        match self.component {
            BYTE => self.each(bytes, stride, out, |bytes| integer(i8::from_le_bytes(bytes).into())),
            UNSIGNED_BYTE => self.each(bytes, stride, out, |bytes| integer(u8::from_le_bytes(bytes).into())),
            SHORT => self.each(bytes, stride, out, |bytes| integer(i16::from_le_bytes(bytes).into())),
            UNSIGNED_SHORT => self.each(bytes, stride, out, |bytes| integer(u16::from_le_bytes(bytes).into())),
            INT => self.each(bytes, stride, out, |bytes| integer(i32::from_le_bytes(bytes).into())),
            UNSIGNED_INT => self.each(bytes, stride, out, |bytes| integer(u32::from_le_bytes(bytes).into())),
            _ => self.each(bytes, stride, out, |bytes| T::from_float(f32::from_le_bytes(bytes))),
        }
    }

    fn each<const N: usize, T>(self, bytes: &[u8], stride: usize, out: &mut [T], read: impl Fn([u8; N]) -> T) {
        let run = |bytes: &[u8], out: &mut [T]| {
            out.iter_mut().zip(bytes.as_chunks().0).for_each(|(number, bytes)| *number = read(*bytes));
        };
        if stride == N * self.width {
            run(bytes, out);
        } else {
            bytes.chunks(stride).zip(out.chunks_exact_mut(self.width)).for_each(|(bytes, out)| run(bytes, out));
        }
    }
}

impl Data<'_> {
    pub fn accessor(&self, index: usize) -> Result<&Accessor> {
        item(&self.document.accessors, index, "accessor")
    }

    /// Every number of an accessor whose elements have `width` of them.
    pub fn floats(&self, index: usize, width: usize, fraction: bool) -> Result<Vec<f32>> {
        self.numbers(index, width, fraction)
    }

    pub fn indices(&self, index: usize) -> Result<Vec<u32>> {
        self.numbers(index, 1, false)
    }

    fn numbers<T: Number>(&self, index: usize, width: usize, fraction: bool) -> Result<Vec<T>> {
        let accessor = self.accessor(index)?;
        let read = || {
            ensure!(
                accessor.width()? == width,
                "it is a {}, where {width} numbers are needed; export it again",
                accessor.shape
            );
            let layout =
                Layout { component: accessor.component_type, width, normalizer: accessor.normalizer(fraction) };
            let mut numbers = match accessor.buffer_view {
                Some(view) => self.elements(view, accessor.byte_offset, accessor.count, layout)?,
                None => self.zeros(accessor.count, width)?,
            };
            if let Some(sparse) = &accessor.sparse {
                self.replace(sparse, layout, &mut numbers)?;
            }
            Ok(numbers)
        };
        read().with_context(|| format!("accessor {index}"))
    }

    fn zeros<T: Number>(&self, count: usize, width: usize) -> Result<Vec<T>> {
        self.allowance.spend(count, width * size_of::<T>()).with_context(|| format!("its count is {count}"))?;
        Ok(bytemuck::zeroed_vec(count * width))
    }

    fn elements<T: Number>(&self, view: usize, offset: usize, count: usize, layout: Layout) -> Result<Vec<T>> {
        let (whole, size) = (self.view(view)?, layout.size()?);
        let stride = match self.document.buffer_views[view].byte_stride {
            0 => size,
            stride => stride,
        };
        ensure!(stride >= size, "its elements of {size} bytes are only {stride} bytes apart; export it again");
        let length = count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(size));
        let span: Span = whole.part(offset, length).with_context(|| {
            format!(
                "its count of {count} is larger than the {} bytes of buffer view {view} can hold; export it again",
                whole.len()
            )
        })?;
        let mut numbers = self.zeros(count, layout.width)?;
        if layout.component == T::STORED_AS && stride == size && cfg!(target_endian = "little") {
            span.copy_to(bytemuck::cast_slice_mut(&mut numbers))?;
        } else {
            layout.convert(&span.bytes()?, stride, &mut numbers);
        }
        Ok(numbers)
    }

    fn replace<T: Number>(&self, sparse: &Sparse, layout: Layout, numbers: &mut [T]) -> Result<()> {
        let Sparse { count, indices, values } = sparse;
        let scalar = Layout { component: indices.component_type, width: 1, normalizer: None };
        let indices: Vec<u32> = self.elements(indices.buffer_view, indices.byte_offset, *count, scalar)?;
        let values: Vec<T> = self.elements(values.buffer_view, values.byte_offset, *count, layout)?;
        let count = numbers.len() / layout.width;
        for (index, value) in indices.into_iter().zip(values.chunks_exact(layout.width)) {
            ensure!(
                (index as usize) < count,
                "its sparse index {index} is out of range for {count} elements; export it again"
            );
            numbers[index as usize * layout.width..][..layout.width].copy_from_slice(value);
        }
        Ok(())
    }
}
