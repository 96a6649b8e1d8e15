//! How red, green, blue and alpha are packed into a texel or a colour word.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channels {
    /// 8, 16, 24 or 32.
    pub bits: u32,
    /// Of red, green, blue and alpha. A channel whose mask is zero is at full strength.
    pub masks: [u32; 4],
}

impl Channels {
    pub const RGBA: Self = Self { bits: 32, masks: [0xff, 0xff00, 0xff_0000, 0xff00_0000] };

    pub fn to_words(self) -> [u32; 5] {
        let [red, green, blue, alpha] = self.masks;
        [self.bits, red, green, blue, alpha]
    }

    pub fn from_words([bits, masks @ ..]: [u32; 5]) -> Self {
        Self { bits, masks }
    }

    /// As [`Self::RGBA`], with each channel scaled to 255 and rounded.
    #[inline]
    pub fn unpack(self, packed: u32) -> u32 {
        u32::from_le_bytes(self.masks.map(|mask| {
            let shift = mask.trailing_zeros() % 32;
            match (u64::from((packed & mask) >> shift), u64::from(mask >> shift)) {
                (_, 0) => u8::MAX,
                (value, 255) => value as u8,
                (value, top) => ((value * 255 + top / 2) / top) as u8,
            }
        }))
    }
}

/// As a profile spells it.
impl fmt::Display for Channels {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = |bit: u32| match self.masks.map(|mask| mask >> bit & 1) {
            [1, 1, ..] => 'i',
            [1, ..] => 'r',
            [_, 1, ..] => 'g',
            [_, _, 1, _] => 'b',
            [.., 1] => 'a',
            _ => 'x',
        };
        let letters: Vec<_> = (0..self.bits).map(letter).collect();
        if letters.chunk_by(char::eq).all(|run| run.len() == 8) {
            return letters.iter().step_by(8).try_for_each(|letter| write!(out, "{letter}"));
        }
        letters.chunk_by(char::eq).rev().try_for_each(|run| write!(out, "{}{}", run[0], run.len()))
    }
}

/// Letters alone are bytes in the order that they are sent: `bgra`. Letters with widths are bit fields
/// from the top bit down: `a1r5g5b5`. `i` is intensity, and `x` is padding.
impl FromStr for Channels {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = |why: &str| {
            format!(
                "`{text}` {why}; write bytes in order, as in \"bgra\" or \"i\", \
                 or bit fields from the top bit down, as in \"a1r5g5b5\""
            )
        };
        let has_widths = text.contains(|letter: char| letter.is_ascii_digit());
        let mut fields = Vec::new();
        let mut rest = text;
        while let Some(letter) = rest.chars().next() {
            let after = &rest[letter.len_utf8()..];
            rest = after.trim_start_matches(|digit: char| digit.is_ascii_digit());
            let width = if has_widths { after[..after.len() - rest.len()].parse() } else { Ok(8) };
            let width = width.ok().filter(|width: &u32| (1..=32).contains(width));
            let width = width.ok_or_else(|| wrong("lacks a width from 1 to 32 for a channel"))?;
            fields.push((letter.to_ascii_lowercase(), width));
        }
        if has_widths {
            fields.reverse();
        }
        let mut channels = Self { bits: 0, masks: [0; 4] };
        for (letter, width) in fields {
            let filled = match letter {
                'r' => 0..1,
                'g' => 1..2,
                'b' => 2..3,
                'a' => 3..4,
                'i' => 0..3,
                'x' => 0..0,
                _ => return Err(wrong("has a letter other than r, g, b, a, i and x")),
            };
            if channels.bits + width > 32 {
                return Err(wrong("has more than 32 bits"));
            }
            for mask in &mut channels.masks[filled] {
                if std::mem::replace(mask, u32::MAX >> (32 - width) << channels.bits) != 0 {
                    return Err(wrong("has a channel twice"));
                }
            }
            channels.bits += width;
        }
        match channels.bits {
            8 | 16 | 24 | 32 => Ok(channels),
            _ => Err(wrong("does not have 8, 16, 24 or 32 bits")),
        }
    }
}
