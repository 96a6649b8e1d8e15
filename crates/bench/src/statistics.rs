//! Summaries that a few disturbed runs cannot move far. Each needs at least one value.

pub fn median(values: &[f64]) -> f64 {
    let sorted = sorted(values);
    sorted[sorted.len() / 2].midpoint(sorted[(sorted.len() - 1) / 2])
}

/// The least value that this percentage of the values do not exceed.
pub fn percentile(values: &[f64], percent: usize) -> f64 {
    sorted(values)[(values.len() * percent).div_ceil(100).max(1) - 1]
}

/// The standard error of the median of positive values, in natural logarithms: 0.01 is about 1%.
pub fn relative_error(values: &[f64]) -> f64 {
    // For normal noise, the first turns a median deviation into a standard one, and the second is how
    // much more a median varies than a mean.
    const SCALE: f64 = 1.4826 * 1.2533;
    let centre = median(values);
    let deviations: Vec<_> = values.iter().map(|value| libm::log(value / centre).abs()).collect();
    SCALE * median(&deviations) / (values.len() as f64).sqrt()
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}
