//! A vector in space in each lane, in f64.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use glam::{DAffine3, DMat3};

use crate::simd::lanes::three;

pub type Doubles<S> = <S as Simd>::f64s;

#[derive(Clone, Copy)]
pub struct Triple<S: Simd>(pub [Doubles<S>; 3]);

impl<S: Simd> Triple<S> {
    #[inline(always)]
    pub fn splat(simd: S, values: impl Into<[f64; 3]>) -> Self {
        let values = values.into();
        Self(three!(axis => Doubles::<S>::splat(simd, values[axis])))
    }

    #[inline(always)]
    pub fn sum(self) -> Doubles<S> {
        self.0[0] + self.0[1] + self.0[2]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Doubles<S> {
        (self * other).sum()
    }

    #[inline(always)]
    pub fn cross(self, Self(b): Self) -> Self {
        let Self(a) = self;
        Self(three!(axis => {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            a[next] * b[last] - b[next] * a[last]
        }))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(three!(axis => self.0[axis].abs()))
    }

    #[inline(always)]
    pub fn scaled(self, factor: Doubles<S>) -> Self {
        self * Self([factor; 3])
    }

    #[inline(always)]
    pub fn length(self) -> Doubles<S> {
        self.dot(self).sqrt()
    }

    /// The product of the matrix and itself.
    #[inline(always)]
    pub fn through(self, DMat3 { x_axis, y_axis, z_axis }: &DMat3) -> Self {
        let Self([x, y, z]) = self;
        Self(three!(row => x * x_axis[row] + y * y_axis[row] + z * z_axis[row]))
    }

    /// Where the transform takes this point.
    #[inline(always)]
    pub fn placed(self, transform: &DAffine3) -> Self {
        self.through(&transform.matrix3) + Self::splat(self.0[0].token(), transform.translation)
    }

    #[inline(always)]
    pub fn negated_where(self, mask: S::mask64s) -> Self {
        let sign = mask.to_vector() & i64::MIN;
        Self(three!(axis => (self.0[axis].bitcast::<S::i64s>() ^ sign).bitcast()))
    }

    /// `other` in the lanes of `mask`.
    #[inline(always)]
    pub fn replaced_where(self, mask: S::mask64s, other: Self) -> Self {
        Self(three!(axis => mask.select(other.0[axis], self.0[axis])))
    }

    /// Of length one, or `fallback` if it has no direction.
    #[inline(always)]
    pub fn normalized_or(self, fallback: Self) -> Self {
        let factor = self.length().recip();
        fallback.replaced_where(
            factor.simd_gt(0.0) & factor.simd_lt(f64::INFINITY),
            self.scaled(factor),
        )
    }
}

macro_rules! by_axis {
    ($trait:ident, $method:ident) => {
        impl<S: Simd> $trait for Triple<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(three!(axis => self.0[axis].$method(other.0[axis])))
            }
        }
    };
}
by_axis!(Add, add);
by_axis!(Sub, sub);
by_axis!(Mul, mul);
