//! From linear light to the bytes of a picture.

use std::sync::LazyLock;

/// What happens to a pixel last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gamma {
    /// The board's 10-bit DAC, with a gamma of 1.7.
    #[default]
    Dac,
    /// Nothing: the picture holds linear light.
    Linear,
}

impl Gamma {
    /// The picture's byte for a byte in linear light.
    pub fn encode(self, linear: u8) -> u8 {
        self.table()[usize::from(linear)]
    }

    /// The output byte for each linear byte.
    #[doc(hidden)]
    pub fn table(self) -> &'static [u8; 256] {
        static LINEAR: LazyLock<[u8; 256]> =
            LazyLock::new(|| std::array::from_fn(|byte| byte as u8));
        static DAC: LazyLock<[u8; 256]> = LazyLock::new(|| {
            let level = |byte| (1023.0 * libm::pow(byte as f64 / 255.0, 1.0 / 1.7)).round();
            std::array::from_fn(|byte| (level(byte) * 255.0 / 1023.0).round() as u8)
        });
        match self {
            Self::Dac => &DAC,
            Self::Linear => &LINEAR,
        }
    }
}

impl std::str::FromStr for Gamma {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "dac" => Ok(Self::Dac),
            "linear" => Ok(Self::Linear),
            _ => Err("gamma is dac or linear"),
        }
    }
}

impl std::fmt::Display for Gamma {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        serde::Serialize::serialize(self, out)
    }
}

/// A flat colour's linear bytes. In f64, so that 0.7 gives 178. The cast clamps, and makes NaN zero.
#[inline]
pub fn to_bytes(colour: [f32; 3]) -> [u8; 3] {
    colour.map(|channel| (f64::from(channel) * 255.0 + 0.5) as u8)
}

/// Red in the low byte.
#[inline]
pub(crate) fn pack([red, green, blue]: [u8; 3]) -> u32 {
    u32::from_le_bytes([red, green, blue, 0])
}
