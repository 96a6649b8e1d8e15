//! A mesh's vertices and polygons, as they were sent.

#[derive(Clone, Debug, PartialEq)]
pub struct Vertices {
    pub floats: Vec<f32>,
    /// Floats per vertex, of which the first three are the position.
    pub stride: usize,
    /// The float within a vertex at which each attribute starts.
    pub normal: Option<u8>,
    pub uv: Option<u8>,
    pub colour: Option<u8>,
}

impl Vertices {
    /// Positions alone.
    pub fn plain(points: &[[f32; 3]]) -> Self {
        Self {
            floats: points.as_flattened().to_vec(),
            stride: 3,
            normal: None,
            uv: None,
            colour: None,
        }
    }

    pub fn count(&self) -> usize {
        self.floats.len() / self.stride
    }

    #[inline(always)]
    pub fn position(&self, index: u32) -> [f32; 3] {
        self.attribute(index, 0)
    }

    /// The position, and a fourth value that means nothing but makes it one load.
    #[inline(always)]
    pub(crate) fn padded_position(&self, index: u32) -> [f32; 4] {
        self.four_from(index as usize * self.stride)
    }

    /// Four floats, of which those past the end are zero.
    #[inline(always)]
    pub(crate) fn four_from(&self, first: usize) -> [f32; 4] {
        #[cold]
        fn padded(floats: &[f32]) -> [f32; 4] {
            std::array::from_fn(|index| floats.get(index).copied().unwrap_or(0.0))
        }
        let spare;
        let four = match self.floats.get(first..first + 4) {
            Some(four) => four,
            None => {
                spare = padded(&self.floats[first..]);
                &spare
            }
        };
        four.try_into().expect("the slice has 4 floats")
    }

    #[inline(always)]
    pub(crate) fn padded_positions(&self) -> impl Iterator<Item = [f32; 4]> {
        (0..self.count() as u32).map(|index| self.padded_position(index))
    }

    #[inline(always)]
    pub fn attribute<const N: usize>(&self, index: u32, start: u8) -> [f32; N] {
        let first = index as usize * self.stride + usize::from(start);
        self.floats[first..first + N].try_into().expect("the slice has N floats")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    /// An outline, which may be concave. Its last index closes it and is not a corner.
    Loop = 0,
    Strip = 1,
    Fan = 2,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Polygons {
    pub indices: Vec<u32>,
    /// Indices per polygon.
    pub length: usize,
    pub topology: Topology,
}

impl Polygons {
    pub fn count(&self) -> usize {
        self.indices.len().checked_div(self.length).unwrap_or(0)
    }

    pub fn corners_each(&self) -> usize {
        self.length.saturating_sub(usize::from(self.topology == Topology::Loop))
    }

    pub(crate) fn max_triangles_each(&self) -> usize {
        self.corners_each().saturating_sub(2)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Triangle {
    /// Its polygon's number times the most triangles that a polygon can have, plus its place in the polygon.
    pub order: u32,
    pub corners: [u32; 3],
    /// Whether they wind against its polygon, as those of a strip's odd triangles do.
    pub is_reversed: bool,
}

impl Triangle {
    /// Its corners a, b and c, such that (b - a) x (c - a) points to its polygon's front.
    pub fn front_corners(self) -> [u32; 3] {
        let [a, b, c] = self.corners;
        if self.is_reversed { [a, c, b] } else { [a, b, c] }
    }
}
