//! Texels and their mipmaps.

use std::sync::OnceLock;

use twox_hash::XxHash3_128;

pub struct Texture {
    width: u32,
    height: u32,
    texels: Vec<u32>,
    pyramid: OnceLock<Pyramid>,
    hash: OnceLock<u128>,
}

impl Texture {
    /// Texels are RGBA in linear light, red in the low byte, with row 0 at v = 0.
    /// `None` unless there are `width * height` of them, and at least one.
    pub fn new(width: u32, height: u32, texels: Vec<u32>) -> Option<Self> {
        let fits =
            !texels.is_empty() && texels.len() as u64 == u64::from(width) * u64::from(height);
        fits.then(|| Self {
            width,
            height,
            texels,
            pyramid: OnceLock::new(),
            hash: OnceLock::new(),
        })
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    pub fn texels(&self) -> &[u32] {
        &self.texels
    }

    pub fn content_hash(&self) -> u128 {
        *self.hash.get_or_init(|| {
            XxHash3_128::oneshot_with_seed(self.width.into(), bytemuck::cast_slice(&self.texels))
        })
    }

    #[inline]
    pub(crate) fn pyramid(&self) -> &Pyramid {
        self.pyramid.get_or_init(|| Pyramid::new(self))
    }
}

/// Every mipmap level, one below the other at the same pitch, so that an address is arithmetic alone.
/// Each level has a border of wrapped texels, so the four of a sample are always two adjacent pairs.
pub(crate) struct Pyramid {
    pub size: [i32; 2],
    pub last_level: i32,
    pub texels: Vec<u32>,
}

/// The row at which a level's top border lies. Each level gets at least its height plus three rows.
macro_rules! first_row {
    ($height:expr, $level:expr) => {
        ($height + $height) - (($height + $height) >> $level) + $level * 3
    };
}

pub(crate) use first_row;

impl Pyramid {
    #[inline(always)]
    pub fn pitch(&self) -> usize {
        self.size[0] as usize + 2
    }

    fn new(texture: &Texture) -> Self {
        let (mut width, mut height) = (texture.width as usize, texture.height as usize);
        let (pitch, full_height, last_level) =
            (width + 2, height, width.max(height).ilog2() as usize);
        let mut texels = vec![0; pitch * first_row!(full_height, last_level + 1)];
        let mut current = texture.texels.clone();
        for level in 0..=last_level {
            let rows = texels[pitch * first_row!(full_height, level)..].chunks_exact_mut(pitch);
            for (y, row) in rows.take(height + 2).enumerate() {
                let source = &current[(y + height - 1) % height * width..][..width];
                row[1..=width].copy_from_slice(source);
                (row[0], row[width + 1]) = (source[width - 1], source[0]);
            }
            (current, width, height) = halve(&current, width, height);
        }
        Self {
            size: [texture.width as i32, texture.height as i32],
            last_level: last_level as i32,
            texels,
        }
    }
}

/// The next level: each texel is the mean of those that it stands for.
fn halve(texels: &[u32], width: usize, height: usize) -> (Vec<u32>, usize, usize) {
    let (new_width, new_height) = ((width / 2).max(1), (height / 2).max(1));
    let mut halved = Vec::with_capacity(new_width * new_height);
    for y in 0..new_height {
        let rows = &texels[y * height / new_height * width..(y + 1) * height / new_height * width];
        halved.extend((0..new_width).map(|x| {
            let (mut sums, mut count) = ([0u32; 4], 0);
            for texel in rows
                .chunks_exact(width)
                .flat_map(|row| &row[x * width / new_width..(x + 1) * width / new_width])
            {
                sums = std::array::from_fn(|channel| {
                    sums[channel] + u32::from(texel.to_le_bytes()[channel])
                });
                count += 1;
            }
            u32::from_le_bytes(sums.map(|sum| ((sum + count / 2) / count) as u8))
        }));
    }
    (halved, new_width, new_height)
}
