//! A picture's hash. It is in this crate so that a build which optimises only the rasterizer hashes quickly too.

use std::fmt;
use std::str::FromStr;

use twox_hash::XxHash3_128;

/// XXH3-128 of a picture's RGB rows, seeded with `width << 32 | height`. Prints as 32 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PixelHash(pub u128);

impl PixelHash {
    #[doc(hidden)]
    #[inline(never)]
    pub fn of(width: u32, height: u32, rgb: &[u8]) -> Self {
        Self(XxHash3_128::oneshot_with_seed(u64::from(width) << 32 | u64::from(height), rgb))
    }
}

impl fmt::Display for PixelHash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:032x}", self.0)
    }
}

impl FromStr for PixelHash {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_hash = text.len() == 32 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        let value = u128::from_str_radix(text, 16).ok().filter(|_| is_hash);
        value.map(Self).ok_or("a hash is 32 hex digits")
    }
}
