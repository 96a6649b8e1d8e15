//! Finished pictures.

use std::fmt;

use vpxm_raster::PixelHash;

/// An 8-bit RGB picture, top row first.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Image {
    width: u32,
    height: u32,
    rgb: Vec<u8>,
}

impl Image {
    /// Wraps `width * height * 3` bytes; `None` for any other length.
    pub fn from_rgb(width: u32, height: u32, rgb: Vec<u8>) -> Option<Self> {
        let pixels = u64::from(width) * u64::from(height);
        (pixels.checked_mul(3) == Some(rgb.len() as u64)).then_some(Self { width, height, rgb })
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The rows, with three bytes a pixel and no padding.
    pub fn rgb(&self) -> &[u8] {
        &self.rgb
    }

    /// The colour in column `x` of row `y`.
    ///
    /// # Panics
    ///
    /// If the pixel lies outside the picture.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        assert!(x < self.width && y < self.height, "({x}, {y}) is outside the picture");
        self.rgb.as_chunks().0[y as usize * self.width as usize + x as usize]
    }

    /// The hash that `vpxm hash` prints and the golden store keeps.
    pub fn hash(&self) -> PixelHash {
        PixelHash::of(self.width, self.height, &self.rgb)
    }

    /// The picture as a binary PPM file. Several of these in a row are what `--renderer` reads on stdout.
    pub fn to_ppm(&self) -> Vec<u8> {
        [format!("P6\n{} {}\n255\n", self.width, self.height).as_bytes(), &self.rgb].concat()
    }

    /// Changes the size, reusing the memory if it fits. The caller must write every byte.
    #[doc(hidden)]
    pub fn reshape(&mut self, width: u32, height: u32) -> &mut [u8] {
        (self.width, self.height) = (width, height);
        let bytes = width as usize * height as usize * 3;
        if bytes != self.rgb.len() {
            self.rgb = vec![0; bytes];
        }
        &mut self.rgb
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Image({}x{}, {})", self.width, self.height, self.hash())
    }
}
