//! Comparing two pictures.

use crate::{Deltas, Image, Picture, Rect, Tolerance};

/// Why two pictures are not alike.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Mismatch {
    /// No tolerance forgives another size.
    #[error("the size is {}x{}, not {}x{}", actual[0], actual[1], expected[0], expected[1])]
    Size {
        /// Width and height.
        expected: [u32; 2],
        /// Width and height.
        actual: [u32; 2],
    },
    /// More pixels count than the tolerance allows.
    #[error("{count} of the pixels changed, by up to {max_delta}, within the rectangle {bounds}")]
    Pixels {
        /// How many count.
        count: u64,
        /// The largest difference in a channel.
        max_delta: u8,
        /// The smallest rectangle around them.
        bounds: Rect,
    },
    /// The tolerance would pass any picture, so it is refused.
    #[error("the tolerance ignores every pixel of a {}x{} picture, so nothing could fail", size[0], size[1])]
    AllIgnored {
        /// Width and height.
        size: [u32; 2],
    },
}

impl Image {
    /// Compares `actual` with this picture, as `vpxm diff` does.
    ///
    /// ```
    /// # use vpxm_image as vpxm;
    /// use vpxm::{Image, Mismatch, Tolerance};
    ///
    /// let expected = Image::from_rgb(2, 1, vec![9, 9, 9, 0, 0, 0]).unwrap();
    /// let actual = Image::from_rgb(2, 1, vec![9, 10, 9, 0, 0, 80]).unwrap();
    /// let mut tolerance = Tolerance { max_delta: 1, ..Tolerance::default() };
    /// let mismatch = expected.compare(&actual, &tolerance).unwrap_err();
    /// assert!(matches!(mismatch, Mismatch::Pixels { count: 1, max_delta: 80, .. }));
    ///
    /// tolerance.ignore.push("1,0,1,1".parse().unwrap());
    /// assert_eq!(expected.compare(&actual, &tolerance), Ok(()));
    /// ```
    pub fn compare(&self, actual: &Self, tolerance: &Tolerance) -> Result<(), Mismatch> {
        let [expected, actual] = [self, actual].map(|image| Picture::Plain(image.clone()));
        let deltas = Deltas::new(&expected, &actual, tolerance)
            .ok_or(Mismatch::Size { expected: expected.size(), actual: actual.size() })?;
        tolerance.ensure_can_fail(actual.size())?;
        deltas.judge().map(drop).map_err(|change| Mismatch::Pixels {
            count: change.pixels,
            max_delta: change.max_delta,
            bounds: change.bounds.into(),
        })
    }
}
